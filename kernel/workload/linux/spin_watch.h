/*
 * Turns change at system calls, so a task that spins on memory would hold the CPU for ever. In the
 * rehearsal a timer looks for that. Only if it has had to step in does it also tick in measured
 * runs, which then cannot repeat exactly.
 */
#ifndef KERNEL_WORKLOAD_LINUX_SPIN_WATCH_H
#define KERNEL_WORKLOAD_LINUX_SPIN_WATCH_H

#include "arch/traps.h"

/* For each command. */
void spin_watch_clear(const char *program);

/* Whether this run does from its start. */
bool spin_watch_needs_ticks(void);

void spin_watch_saw_progress(void);

/* For each tick in ring 3. True: the task's turn is over, or a timer of the program's has expired.
 */
bool spin_watch_preempts(const struct trap_frame *registers);

/* Whether the rehearsal took long enough for notes on its progress. */
bool spin_watch_saw_long_run(void);

#endif
