/* What the image needs from the ACPI tables. A table that is damaged counts as missing. */
#ifndef ARCH_ACPI_H
#define ARCH_ACPI_H

#include "arch/cpu.h"
#include "arch/memory.h"

#define ACPI_RSDP_SIZE   36
#define ACPI_MAX_IOAPICS 16

struct acpi_ioapic {
    uint64_t address;
    uint32_t first_interrupt;
};

/* The console that firmware redirects to, from the SPCR. Only 16550 compatibles are listed. */
struct acpi_serial {
    uint64_t address; /* 0 if there is none */
    bool in_memory;
    unsigned register_width; /* in bytes */
    unsigned baud;           /* 0: as firmware left it */
};

/* Ports and addresses are 0 where the machine has no such thing. */
struct acpi {
    unsigned cpu_count;    /* enabled ones, at most MAX_CPUS */
    unsigned cpus_omitted; /* beyond that */
    uint32_t apic_ids[MAX_CPUS];
    unsigned ioapic_count;
    struct acpi_ioapic ioapics[ACPI_MAX_IOAPICS];
    uint64_t hpet_address;
    struct acpi_serial serial;
    uint16_t timer_port;
    uint16_t control_ports[2]; /* PM1a and PM1b */
    bool can_power_off;
    uint8_t power_off_types[2]; /* SLP_TYP of S5 for each control port */
};

/* The machine's own, once the kernel has called acpi_parse() on it. */
extern struct acpi acpi;

/* The RSDP in the BIOS areas, for loaders that pass none; or NULL. */
const uint8_t *acpi_find_rsdp(physical_reader *read);

/* `rsdp` has ACPI_RSDP_SIZE readable bytes. `found` starts out zeroed. */
void acpi_parse(physical_reader *read, const uint8_t *rsdp, struct acpi *found);

#endif
