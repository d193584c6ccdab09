/* What happens at a probe's breakpoint: functions' regions open and close. */
#ifndef KERNEL_PROBE_FUNCTION_TRAP_H
#define KERNEL_PROBE_FUNCTION_TRAP_H

#include "arch/traps.h"
#include "kernel/probe/tally.h"

/* On the calling CPU, around a run. They also let ring 3 read the counters meanwhile. */
void function_trap_connect(struct tally *tally);
void function_trap_disconnect(void);

/* As a task ends: finds the calls that it has left unseen. */
void function_trap_check_calls(struct tally *tally);

/* For a sample. False if it is in the probes' own work, or in no function's region. */
bool function_trap_is_inside(const struct tally *tally, const struct interrupt_frame *frame);

#endif
