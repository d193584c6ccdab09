/* Offsets are those of the ACPI specification, chapter 5.2, and of Microsoft's SPCR definition. */
#include "arch/acpi.h"

#include "arch/acpi_table.h"
#include "lib/libc.h"

#define HEADER_SIZE   36
#define LARGEST_TABLE (16 * MIB)
#define MOST_TABLES   512

#define SPACE_MEMORY 0
#define SPACE_IO     1

#define MADT_ENTRIES      44
#define MADT_LOCAL_APIC   0
#define MADT_IOAPIC       1
#define MADT_LOCAL_X2APIC 9
#define MADT_ENABLED      1

#define AML_NAME        0x08
#define AML_BYTE_PREFIX 0x0a
#define AML_PACKAGE     0x12

#define SPCR_16550     0x00
#define SPCR_16450     0x01
#define SPCR_16550_GAS 0x12

struct acpi acpi;

static bool sums_to_zero(const uint8_t *bytes, size_t size)
{
    uint8_t sum = 0;

    while (size--)
        sum += bytes[size];
    return sum == 0;
}

/* Checksums are not tested: firmware ships with wrong ones, and operating systems carry on. */
static struct table open_table(physical_reader *read, uint64_t address)
{
    const uint8_t *header = address ? read(address, HEADER_SIZE) : NULL;
    uint64_t size = header ? load_le(header + 4, 4) : 0;
    const uint8_t *bytes =
        size >= HEADER_SIZE && size <= LARGEST_TABLE ? read(address, size) : NULL;

    return (struct table){bytes, bytes ? size : 0};
}

static bool is_table(struct table table, const char *signature)
{
    return table.size && memcmp(table.bytes, signature, 4) == 0;
}

static void add_cpu(struct acpi *found, uint32_t apic_id)
{
    /* Firmware may list a CPU twice, or have two MADTs. */
    for (unsigned i = 0; i < found->cpu_count; i++)
        if (found->apic_ids[i] == apic_id)
            return;
    if (found->cpu_count < MAX_CPUS)
        found->apic_ids[found->cpu_count++] = apic_id;
    else
        found->cpus_omitted++;
}

static bool is_xapic_cpu(struct table entry)
{
    return field(entry, 0, 1) == MADT_LOCAL_APIC && field(entry, 4, 4) & MADT_ENABLED &&
           field(entry, 3, 1) != UINT8_MAX;
}

/* Where there are entries of both kinds, ids below 255 belong in the older (section 5.2.12.12).
 * Some servers list more of them as x2APICs, which do not exist. */
static uint32_t lowest_x2apic_id(struct table madt)
{
    struct table entry;

    for (uint64_t at = MADT_ENTRIES; (entry = next_entry(madt, &at)).size;)
        if (is_xapic_cpu(entry))
            return UINT8_MAX;
    return 0;
}

static void read_madt(struct table madt, struct acpi *found)
{
    uint32_t lowest = lowest_x2apic_id(madt);
    struct table entry;

    for (uint64_t at = MADT_ENTRIES; (entry = next_entry(madt, &at)).size;) {
        uint64_t type = field(entry, 0, 1), x2apic_id = field(entry, 4, 4);

        if (is_xapic_cpu(entry))
            add_cpu(found, field(entry, 3, 1));
        else if (type == MADT_LOCAL_X2APIC && field(entry, 8, 4) & MADT_ENABLED &&
                 x2apic_id >= lowest && x2apic_id != UINT32_MAX)
            add_cpu(found, x2apic_id);
        else if (type == MADT_IOAPIC && entry.size >= 12 && found->ioapic_count < ACPI_MAX_IOAPICS)
            found->ioapics[found->ioapic_count++] =
                (struct acpi_ioapic){field(entry, 4, 4), field(entry, 8, 4)};
    }
}

/* Finds `Name (_S5, Package () {a, b, ...})` without interpreting the rest of the AML. */
static void read_sleep_types(struct table aml, struct acpi *found)
{
    for (uint64_t at = HEADER_SIZE; !found->can_power_off && at + 8 < aml.size; at++) {
        const uint8_t *name = aml.bytes + at;

        if (name[0] != '_' || memcmp(name, "_S5_", 4) != 0 || name[4] != AML_PACKAGE ||
            name[name[-1] == '\\' ? -2 : -1] != AML_NAME)
            continue;
        uint64_t element = at + 7 + (name[5] >> 6);

        for (unsigned i = 0; i < 2; i++) {
            element += field(aml, element, 1) == AML_BYTE_PREFIX;
            found->power_off_types[i] = field(aml, element++, 1) & 7;
        }
        found->can_power_off = true;
    }
}

static uint16_t fadt_port(struct table fadt, unsigned legacy, unsigned extended)
{
    uint64_t address = field(fadt, extended + 4, 8);

    return address && field(fadt, extended, 1) == SPACE_IO ? address : field(fadt, legacy, 4);
}

static void read_fadt(physical_reader *read, struct table fadt, struct acpi *found)
{
    uint64_t dsdt = field(fadt, 140, 8);

    found->control_ports[0] = fadt_port(fadt, 64, 172);
    found->control_ports[1] = fadt_port(fadt, 68, 184);
    found->timer_port = fadt_port(fadt, 76, 208);
    found->sleep_port = field(fadt, 244, 1) == SPACE_IO ? field(fadt, 248, 2) : 0;
    read_sleep_types(open_table(read, dsdt ? dsdt : field(fadt, 40, 4)), found);
}

static void read_spcr(struct table spcr, struct uart_place *serial)
{
    static const unsigned bauds[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
    uint64_t kind = field(spcr, 36, 1), space = field(spcr, 40, 1), baud = field(spcr, 58, 1);
    uint64_t bit_width = field(spcr, 41, 1), access_size = field(spcr, 43, 1);

    if ((kind != SPCR_16550 && kind != SPCR_16450 && kind != SPCR_16550_GAS) || space > SPACE_IO)
        return;
    serial->address = field(spcr, 44, 8);
    /* No UART lies in the first 64 KiB of memory, so such an address is a mislabelled port. */
    serial->in_memory = serial->address > UINT16_MAX;
    serial->register_width = serial->in_memory && (access_size == 3 || bit_width == 32) ? 4 : 1;
    /* Only a legacy port's clock is known. Elsewhere, firmware's divisor gives that speed. */
    for (unsigned i = 0; i < UART_LEGACY_PORTS && baud < COUNT_OF(bauds); i++)
        if (serial->address == uart_legacy_place(i).address)
            serial->baud = bauds[baud];
}

static bool is_rsdp(const uint8_t *bytes)
{
    return memcmp(bytes, "RSD PTR ", 8) == 0 && sums_to_zero(bytes, 20);
}

void acpi_parse(physical_reader *read, const uint8_t *rsdp, struct acpi *found)
{
    if (!is_rsdp(rsdp))
        return;
    struct table root = open_table(read, rsdp[15] >= 2 ? load_le(rsdp + 24, 8) : 0);
    struct table srat = {0}, slit = {0};
    unsigned width = is_table(root, "XSDT") ? 8 : 4;

    if (width == 4)
        root = open_table(read, load_le(rsdp + 16, 4));
    for (unsigned i = 0; i < MOST_TABLES && HEADER_SIZE + i * width < root.size; i++) {
        struct table table = open_table(read, field(root, HEADER_SIZE + i * width, width));

        if (is_table(table, "APIC"))
            read_madt(table, found);
        else if (is_table(table, "FACP"))
            read_fadt(read, table, found);
        else if (is_table(table, "SSDT"))
            read_sleep_types(table, found);
        else if (is_table(table, "SPCR"))
            read_spcr(table, &found->serial);
        else if (is_table(table, "SRAT"))
            srat = table;
        else if (is_table(table, "SLIT"))
            slit = table;
        else if (is_table(table, "HPET") && field(table, 40, 1) == SPACE_MEMORY)
            found->hpet_address = field(table, 44, 8);
    }
    numa_parse(srat.bytes, srat.size, slit.bytes, slit.size, &found->numa);
}

static const uint8_t *scan(physical_reader *read, uint64_t address, uint64_t size)
{
    const uint8_t *area = read(address, size);

    for (uint64_t at = 0; area && at + ACPI_RSDP_SIZE <= size; at += 16)
        if (is_rsdp(area + at))
            return area + at;
    return NULL;
}

const uint8_t *acpi_find_rsdp(physical_reader *read)
{
    const uint8_t *ebda_segment = read(0x40e, 2);
    const uint8_t *rsdp = ebda_segment ? scan(read, load_le(ebda_segment, 2) * 16, KIB) : NULL;

    return rsdp ? rsdp : scan(read, 0xe0000, 128 * KIB);
}
