/* The ACPI tables, from an RSDP at address 0 whose checksum is put right; and the same bytes as
 * a SRAT and a SLIT. */
#include "arch/acpi.h"
#include "tests/fuzz/physical.h"

#define CHECKSUM    8
#define SUMMED_SIZE 20

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct acpi found;
    uint8_t sum = 0;

    physical_fill(data, size);
    for (int i = 0; i < SUMMED_SIZE; i++)
        sum += physical.bytes[i];
    physical.bytes[CHECKSUM] -= sum;
    memset(&found, 0, sizeof(found));
    acpi_parse(physical_read, physical_read(0, ACPI_RSDP_SIZE), &found);
    if (!found.numa.node_count)
        numa_parse(data, size, data, size, &found.numa);
    if (found.cpu_count > MAX_CPUS || found.ioapic_count > ACPI_MAX_IOAPICS ||
        found.numa.node_count > MAX_NODES || found.numa.range_count > NUMA_MAX_RANGES ||
        (found.serial.baud && UART_FASTEST_BAUD % found.serial.baud))
        abort();
    return 0;
}
