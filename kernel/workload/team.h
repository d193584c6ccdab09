/*
 * The threads of a command that run at once, one on each CPU. The first leads: it does all but the
 * calls, while the others halt. A command that visits CPUs in turn has teams of one.
 */
#ifndef KERNEL_WORKLOAD_TEAM_H
#define KERNEL_WORKLOAD_TEAM_H

#include "kernel/workload/thread.h"

#define FOR_EACH_TEAMMATE(each, lead)                                                              \
    for (struct thread * (each) = (lead); (each); (each) = (each)->teammate)

/* Adds a thread, which was a team of its own, to the end of `lead`'s. */
void team_add(struct thread *lead, struct thread *thread);

/* From the lead: calls `function` on a teammate's CPU, or its own, and waits. */
void team_visit(struct thread *thread, void (*function)(void *argument), void *argument);

/* Has thread_call() make `call` on `call->thread`, with whatever goes around that, and returns what
 * it did. */
typedef bool team_work(void *state, struct call *call);

/*
 * From the lead, which is `call->thread`: does `work` on every CPU at once, each with a copy of the
 * call. All start from a barrier. A fault or the limit on one stops the others; the result is then
 * false, and `call` is that one's.
 */
bool team_call(struct call *call, team_work *work, void *state);

/* For thread_call(), inside its guard: the barrier, and the end of what can be stopped. */
void team_begin_call(struct thread *thread);
void team_end_call(struct thread *thread);

#endif
