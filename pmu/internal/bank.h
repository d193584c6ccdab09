/*
 * What the files behind counter.h share. A started counter is enabled while its task is switched
 * in, running while it also has a slot, and loaded if that slot is not a clock.
 */
#ifndef PMU_BANK_H
#define PMU_BANK_H

#include "../counter.h"
#include "support.h"

/* bank.c */

PMU_INLINE bool pmu_bank_is_usable(const struct pmu_bank *bank)
{
    return bank->sampler.pmu && bank->sampler.pmu->cause == PMU_CAUSE_NONE;
}

/* Every change to a bank or to its running counters goes between these two. */
PMU_INLINE void pmu_bank_enter(struct pmu_bank *bank)
{
    bank->busy = true;
    PMU_BARRIER();
}

void pmu_bank_leave(struct pmu_bank *bank);

/* Starts each of `slots` from the saved value of bank->loaded[slot], whose times are up to date. */
enum pmu_result pmu_bank_load(struct pmu_bank *bank, uint32_t slots);

/* Stops each of `slots`, which are loaded, and saves its counter's value. */
void pmu_bank_unload(struct pmu_bank *bank, uint32_t slots, uint64_t now);

/* counter.c */

/* Whether its bank has been opened again, and so has forgotten it. It is allocated. */
PMU_INLINE bool pmu_counter_predates_bank(const struct pmu_counter *counter)
{
    return counter->opening != counter->bank->opening;
}

/* Gives such a counter of the CPU its slot back. False if another has taken that. */
bool pmu_counter_renew_reservation(struct pmu_counter *counter);

/* value.c */

PMU_INLINE bool pmu_counter_is_clock(const struct pmu_counter *counter)
{
    return counter->slot >= PMU_MAX_COUNTERS;
}

/* Brings an enabled counter's times up to `now`. */
PMU_INLINE void pmu_counter_add_time(struct pmu_counter *counter, uint64_t now)
{
    uint64_t elapsed = now - counter->timed_until;

    counter->timed_until = now;
    counter->time_enabled += elapsed;
    if (counter->running)
        counter->time_running += elapsed;
}

/* These start and stop its time, and a clock's count. It is not loaded. */
void pmu_counter_enable(struct pmu_bank *bank, struct pmu_counter *counter, uint64_t now);
void pmu_counter_disable(struct pmu_bank *bank, struct pmu_counter *counter, uint64_t now);

/* Updates a loaded counter's saved value. Returns the periods that ended with no interrupt. */
uint64_t pmu_counter_refresh(struct pmu_bank *bank, struct pmu_counter *counter);

/* Refreshes every loaded counter, if it is long since that was done. */
void pmu_bank_catch_wraps(struct pmu_bank *bank);

/*
 * Comes first in each call on a counter. PMU_ERROR_WRONG_CPU if only another CPU may touch it now.
 * It finishes the stop of one whose bank has been closed.
 */
enum pmu_result pmu_counter_reach(const struct pmu_bank *bank, struct pmu_counter *counter);

/* task.c */

/* Whether another CPU has it switched in. A copy of such a task, as by fork, is not. */
PMU_INLINE bool pmu_task_is_elsewhere(const struct pmu_bank *bank, const struct pmu_task *task)
{
    return task->bank && task->bank != bank && task->bank->current == task;
}

/* Enables the current task's started counters and gives them slots, or is PMU_ERROR_BUSY. */
enum pmu_result pmu_task_schedule(struct pmu_bank *bank);

#endif
