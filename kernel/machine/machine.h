/* Bringing the machine up, and leaving it. */
#ifndef KERNEL_MACHINE_MACHINE_H
#define KERNEL_MACHINE_MACHINE_H

#include "kernel/log/status.h"
#include "kernel/machine/boot_info.h"

/* Traps, memory, paging, ACPI and the TSC rate: all that needs no settings and no console. */
void machine_init(struct boot_info *boot);

/* The APIC and the list of CPUs, as the settings ask. */
void machine_find_cpus(void);

/* Starts the other CPUs and reports those that stay out. */
void machine_start_cpus(void);

const struct boot_info *machine_boot_info(void);

/* Ends the log, sums up the run, then powers off or halts as the settings ask. */
_Noreturn void machine_exit(enum status status);

#endif
