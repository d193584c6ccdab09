/* Ways to end the run. Each returns if it did not work. */
#ifndef ARCH_POWER_H
#define ARCH_POWER_H

#include "lib/base.h"

/* Enters ACPI's S5. */
void power_off(void);

/* Writes to QEMU's isa-debug-exit device, which may be something else on a real machine. */
void power_exit_qemu(uint8_t status);

#endif
