/*
 * The CPUs that a program has. Where there are several, one at a time runs the image's code for it,
 * and the others are in ring 3 or wait, on the image's own page tables.
 */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_CPUS_H
#define KERNEL_WORKLOAD_LINUX_RUN_CPUS_H

#include "arch/page_entry.h"
#include "kernel/workload/team.h"

/* That of the calling CPU. It is for code inside run_enter(). */
#define this_thread (((struct thread __seg_gs *)0)->self)

static inline unsigned cpus_count(void)
{
    return this_thread->team_size;
}

/* On the lead: once the first task is there to be run, and after the run. */
void cpus_begin_run(struct thread *lead);
void cpus_end_run(void);

/* Waits for the calling CPU's turn in the image. Its task may have gone meanwhile. False if the run
 * is over, and then it has no turn. */
bool cpus_enter(void);

/* Gives up the turn, for ring 3 under `root` or with NULL for no task. Interrupts are then off. */
void cpus_leave(const struct page_root *root);

/* Halts until another CPU or a tick wakes this one. It has no task. */
void cpus_idle(void);

/* Keeps out of ring 3, until this turn ends, a CPU; or all that have `root`, so that none of them
 * remembers its entries. */
void cpus_recall(const struct thread *thread);
void cpus_recall_from(const struct page_root *root);

/* Before a root is freed, as the report of a stopped run would load it. */
void cpus_forget(const struct page_root *root);

/* For run_end(): makes the others leave too. */
void cpus_stop(void);

#endif
