/* The rate of the time-stamp counter, and deadlines for hardware waits. */
#ifndef ARCH_TSC_H
#define ARCH_TSC_H

#include "arch/x86.h"

struct tsc_rate {
    uint64_t hz; /* 0 if no source gave a plausible rate */
    const char *source;
};

/* Tries the hypervisor's leaf, CPUID, the ACPI timer and the PIT. Follows acpi_parse(). */
void tsc_calibrate(void);
struct tsc_rate tsc_rate(void);

/* 0 while the rate is unknown. */
uint64_t tsc_to_ns(uint64_t ticks);

struct deadline {
    uint64_t tsc;
};

/* While the rate is unknown, the wait may be a few times longer than asked. */
struct deadline deadline_after_us(uint64_t microseconds);

static inline bool deadline_passed(struct deadline deadline)
{
    return (int64_t)(rdtsc() - deadline.tsc) >= 0;
}

void delay_us(uint64_t microseconds);

/* For a virtual machine's TSC need not keep to the wall clock. Returns how long it took. */
uint64_t delay_by_acpi_timer(uint64_t microseconds);

#endif
