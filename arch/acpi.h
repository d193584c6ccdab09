/* What the image needs from the ACPI tables. A table that is damaged counts as missing. */
#ifndef ARCH_ACPI_H
#define ARCH_ACPI_H

#include "arch/cpu.h"
#include "arch/memory.h"
#include "arch/numa.h"
#include "arch/uart.h"

#define ACPI_RSDP_SIZE   36
#define ACPI_MAX_IOAPICS 16

struct acpi_ioapic {
    uint64_t address;
    uint32_t first_interrupt;
};

/* Ports and addresses are 0 where the machine has no such thing. */
struct acpi {
    unsigned cpu_count;    /* enabled ones, at most MAX_CPUS */
    unsigned cpus_omitted; /* beyond that */
    uint32_t apic_ids[MAX_CPUS];
    unsigned ioapic_count;
    struct acpi_ioapic ioapics[ACPI_MAX_IOAPICS];
    uint64_t hpet_address;
    struct uart_place serial; /* where firmware redirects its console, if that is a 16550 */
    uint16_t timer_port;
    uint16_t control_ports[2]; /* PM1a and PM1b */
    uint16_t sleep_port;       /* in their place, where the hardware is "reduced" */
    bool can_power_off;
    uint8_t power_off_types[2]; /* SLP_TYP of S5 for each control port */
    struct numa numa;
};

/* The machine's own, once the kernel has called acpi_parse() on it. */
extern struct acpi acpi;

/* The RSDP in the BIOS areas, for loaders that pass none; or NULL. */
const uint8_t *acpi_find_rsdp(physical_reader *read);

/* `rsdp` has ACPI_RSDP_SIZE readable bytes. `found` starts out zeroed. */
void acpi_parse(physical_reader *read, const uint8_t *rsdp, struct acpi *found);

#endif
