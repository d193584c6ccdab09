/* The time limit on the user's code. A run that ends in time sees no interrupt from it. */
#ifndef KERNEL_WORKLOAD_WATCHDOG_H
#define KERNEL_WORKLOAD_WATCHDOG_H

#include "lib/base.h"

/* Call on the CPU that will run the code. Returns the limit to use: 0, with a note, where the
 * machine cannot keep one. */
uint64_t watchdog_prepare(uint64_t microseconds);

/* When the time is up, the guard_call() that is innermost now is abandoned. The machine has one
 * timer, so only one CPU at a time may be between these two. `among_nmis` says that samples are
 * taken meanwhile. */
void watchdog_start(uint64_t microseconds, bool among_nmis);
void watchdog_stop(void);

#endif
