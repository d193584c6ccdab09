/*
 * Turns change at system calls, so a task that spins on memory would hold the CPU for ever. In the
 * rehearsal a timer looks for that. The task may wait for one whose turn ended at a bad moment, so
 * the rehearsal first starts again with longer turns. Only if the timer has had to step in does it
 * also tick in measured runs, which then cannot repeat exactly.
 */
#ifndef KERNEL_WORKLOAD_LINUX_SPIN_WATCH_H
#define KERNEL_WORKLOAD_LINUX_SPIN_WATCH_H

#include "arch/traps.h"

/* For each command. */
void spin_watch_clear(const char *program);

/* Whether the timer must tick from the start of this run. */
bool spin_watch_needs_ticks(void);

void spin_watch_saw_progress(void);

/* Whether the system call with this ordinal ends the task's turn. */
bool spin_watch_ends_turn(uint64_t calls);

/* For each tick in ring 3. True: the task's turn is over, or a timer of the program's has expired.
 */
bool spin_watch_preempts(const struct trap_frame *registers);

/* Whether the rehearsal took long enough for notes on its progress. */
bool spin_watch_saw_long_run(void);

#endif
