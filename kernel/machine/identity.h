/* What the machine is, and the records that say so. */
#ifndef KERNEL_MACHINE_IDENTITY_H
#define KERNEL_MACHINE_IDENTITY_H

#include "lib/base.h"

/* "hardware", "hypervisor" or "emulator". It labels results and changes nothing else. */
const char *machine_origin(void);
bool machine_is_emulated(void);

const char *machine_brand(void);
uint64_t machine_free_memory(void);
const char *machine_apic_mode(void);
unsigned machine_paging_levels(void);

/* Begins a log with its `machine` record. */
void machine_begin_log(void);

#endif
