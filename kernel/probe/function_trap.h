/* What happens at a probe's breakpoint: functions' regions open and close. */
#ifndef KERNEL_PROBE_FUNCTION_TRAP_H
#define KERNEL_PROBE_FUNCTION_TRAP_H

#include "arch/traps.h"
#include "kernel/probe/tally.h"

/* On the calling CPU, around a run. They also let ring 3 read the counters meanwhile. */
void function_trap_connect(struct tally *tally);
void function_trap_disconnect(void);

/* For a sample. Returns the address that it belongs to, or 0 if that is the probes' own work. */
uint64_t function_trap_locate(const struct tally *tally, const struct interrupt_frame *frame,
                              bool counts_ring_0);

#endif
