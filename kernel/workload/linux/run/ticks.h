/* The APIC's timer, for those runs of a program that need it. */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_TICKS_H
#define KERNEL_WORKLOAD_LINUX_RUN_TICKS_H

#include "lib/base.h"

#define TICK_US 2000

/* On the calling CPU. The timer ticks while `always` or the latest `for_now` is true. */
void ticks_begin_run(bool always);
void ticks_want(bool for_now);

/* With several CPUs: moves the steps clock on by this one's share of its ticks since the last call.
 */
void ticks_pass_time(void);

#endif
