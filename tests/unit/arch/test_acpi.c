/* Offsets are those of the ACPI specification, chapter 5.2, and of Microsoft's SPCR definition. */
#include "tests/unit/physical.h"

#include "arch/acpi.h"

#define RSDP  0xf5a40
#define ROOT  0x1000
#define DSDT  0x2000
#define TABLE 0x3000

static struct acpi found;
static uint64_t madt_size;

static void header(uint64_t at, const char *signature, uint32_t size)
{
    poke_text(at, signature);
    poke(at + 4, 4, size);
}

/* Lists a null pointer, one beyond memory, and then the table. */
static void parse_table(const char *signature, uint32_t size, unsigned pointer_size)
{
    uint8_t sum = 0;

    header(TABLE, signature, size);
    header(ROOT, pointer_size == 8 ? "XSDT" : "RSDT", 36 + 3 * pointer_size);
    poke(ROOT + 36 + pointer_size, pointer_size, GIB);
    poke(ROOT + 36 + 2 * pointer_size, pointer_size, TABLE);
    poke_text(RSDP - 64, "RSD PTR with a wrong checksum");
    poke_text(RSDP, "RSD PTR ");
    poke(RSDP + 15, 1, pointer_size == 8 ? 2 : 0);
    poke(RSDP + (pointer_size == 8 ? 24 : 16), pointer_size, ROOT);
    for (int i = 0; i < 20; i++)
        sum += physical[RSDP + i];
    physical[RSDP + 8] -= sum;
    assert_ptr_equal(acpi_find_rsdp(read_physical), physical + RSDP);
    memset(&found, 0, sizeof(found));
    acpi_parse(read_physical, physical + RSDP, &found);
}

static void list_cpu(bool x2apic, uint32_t id, uint32_t flags)
{
    uint64_t at = TABLE + madt_size;

    poke(at, 2, x2apic ? 0x1009 : 0x0800);
    poke(at + (x2apic ? 4 : 3), x2apic ? 4 : 1, id);
    poke(at + (x2apic ? 8 : 4), 4, flags);
    madt_size += x2apic ? 16 : 8;
}

TEST(only_cpus_that_exist_are_listed)
{
    madt_size = 44;
    list_cpu(true, 7, 1);
    list_cpu(false, 0, 1);
    list_cpu(false, 6, 1);
    list_cpu(false, 6, 1);
    list_cpu(false, 8, 2);
    list_cpu(false, 0xff, 1);
    list_cpu(true, 0x1234, 1);
    list_cpu(true, 0x1235, 0);
    list_cpu(true, UINT32_MAX, 1);
    parse_table("APIC", madt_size + 16, 8); /* ends in an entry of length 0 */
    assert_int_equal(found.cpu_count, 3);
    assert_memory_equal(found.apic_ids, ((uint32_t[]){0, 6, 0x1234}), 12);
}

TEST(a_table_of_x2apics_alone_may_have_low_ids_and_too_many)
{
    madt_size = 44;
    for (unsigned id = 0; id < MAX_CPUS + 5; id++)
        list_cpu(true, id, 1);
    parse_table("APIC", madt_size, 4);
    assert_true(found.cpu_count == MAX_CPUS && found.cpus_omitted == 5 && found.apic_ids[1] == 1);
}

TEST(the_fadt_gives_ports_by_its_revision)
{
    static const char aml[] = "_S5_ in a string\x08\\_S5_\x12\x07\x04\x0a\x07\x01\x00\x00";

    header(DSDT, "DSDT", 36 + sizeof(aml));
    memcpy(physical + DSDT + 36, aml, sizeof(aml));
    poke(TABLE + 40, 4, DSDT);
    poke(TABLE + 64, 4, 0x404);
    poke(TABLE + 76, 4, 0x408);
    poke(TABLE + 208, 1, 1);
    poke(TABLE + 212, 8, 0x1808);
    poke(TABLE + 244, 1, 1);
    poke(TABLE + 248, 8, 0x600);
    parse_table("FACP", 116, 8);
    assert_true(found.timer_port == 0x408 && found.control_ports[0] == 0x404 && !found.sleep_port);
    assert_true(found.can_power_off && found.power_off_types[0] == 7);
    assert_int_equal(found.power_off_types[1], 1);
    parse_table("FACP", 276, 8);
    assert_true(found.timer_port == 0x1808 && found.sleep_port == 0x600);
}

static struct uart_place spcr(uint8_t kind, uint32_t space_and_widths, uint64_t address)
{
    poke(TABLE + 36, 1, kind);
    poke(TABLE + 40, 4, space_and_widths);
    poke(TABLE + 44, 8, address);
    poke(TABLE + 58, 1, 6);
    parse_table("SPCR", 80, 8);
    return found.serial;
}

TEST(the_spcr_sets_a_speed_only_where_the_clock_is_known)
{
    struct uart_place legacy = spcr(0, 0x01000801, 0x2f8), pci = spcr(0, 0x01000801, 0x30a0);
    struct uart_place mapped = spcr(0x12, 0x03002000, 256 * GIB);

    assert_true(legacy.address == 0x2f8 && !legacy.in_memory && legacy.baud == 57600);
    assert_true(pci.address == 0x30a0 && pci.baud == 0);
    assert_true(mapped.in_memory && mapped.register_width == 4 && mapped.baud == 0);
    assert_false(spcr(0, 0x01000800, 0x3f8).in_memory);
    assert_int_equal(spcr(3, 0x03002000, GIB).address, 0); /* an Arm PL011 */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CLEAR_MEMORY(only_cpus_that_exist_are_listed),
        WITH_CLEAR_MEMORY(a_table_of_x2apics_alone_may_have_low_ids_and_too_many),
        WITH_CLEAR_MEMORY(the_fadt_gives_ports_by_its_revision),
        WITH_CLEAR_MEMORY(the_spcr_sets_a_speed_only_where_the_clock_is_known),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
