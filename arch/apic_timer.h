/* The APIC's timer. */
#ifndef ARCH_APIC_TIMER_H
#define ARCH_APIC_TIMER_H

#include "lib/base.h"

/* Halts, so that a virtual CPU with nothing to do gives its host's core back. It lasts 1 to 50 ms,
 * by the timer's rate. Without an APIC it returns at once. */
void nap(void);

/* VECTOR_TICK, every so often. Both need an APIC. */
void ticks_start(uint64_t microseconds);
void ticks_stop(void);

#endif
