/* Task switches, and the assignment of a task's counters to the slots that this CPU has free. */
#include "internal/bank.h"

struct assignment {
    const struct pmu_bank *bank;
    uint32_t open;    /* slots that may be given, or taken from a counter that can move */
    uint32_t taken;   /* those for which `counter` is set */
    uint32_t visited; /* by the search for one counter's slot */
    struct pmu_counter *counter[PMU_MAX_COUNTERS];
};

/* Only the architectural codes mean the same to both kinds of core in a hybrid. */
static bool needs_slot(const struct pmu_bank *bank, const struct pmu_counter *counter)
{
    return counter->started && !counter->paused && !pmu_counter_is_clock(counter) &&
           (counter->core == bank->sampler.pmu->caps.core ||
            (unsigned)counter->event.generic < PMU_DEFAULT_EVENTS);
}

static uint32_t allowed_slots(const struct pmu_bank *bank, const struct pmu_counter *counter)
{
    /* A running counter would miss events as it moved. */
    if (!counter->multiplexed && (counter->running || bank->granted_rdpmc))
        return PMU_SLOT_BIT(counter->slot);
    return counter->event.slots;
}

/* Finds the counter a slot, moving others if it must. It recurses at most once for each slot. */
static bool assign(struct assignment *assignment, struct pmu_counter *counter)
{
    uint32_t slots = allowed_slots(assignment->bank, counter) & assignment->open;
    uint32_t free = slots & ~assignment->taken;

    if (free) {
        unsigned slot =
            free & PMU_SLOT_BIT(counter->slot) ? counter->slot : pmu_preferred_slot(free);
        assignment->counter[slot] = counter;
        assignment->taken |= PMU_SLOT_BIT(slot);
        return true;
    }
    slots &= ~assignment->visited;
    assignment->visited |= slots;
    PMU_FOR_EACH_SLOT (slot, slots) {
        if (assign(assignment, assignment->counter[slot])) {
            assignment->counter[slot] = counter;
            return true;
        }
    }
    return false;
}

/*
 * Goes once round the task's list, and returns whether any counter was left out. The next round
 * starts at the first that lost to another, so one that fits nowhere cannot hold up the turns.
 */
static bool assign_multiplexed(struct assignment *assignment, struct pmu_task *task)
{
    struct pmu_counter *start = task->next_turn ? task->next_turn : task->first;
    struct pmu_counter *counter = start, *loser = NULL;
    bool any_left_out = false;

    assignment->open &= ~assignment->taken;
    do {
        if (counter->multiplexed && needs_slot(assignment->bank, counter)) {
            assignment->visited = 0;
            bool left_out = !assign(assignment, counter);
            if (left_out && !loser && allowed_slots(assignment->bank, counter) & assignment->open)
                loser = counter;
            any_left_out |= left_out;
        }
        counter = counter->next ? counter->next : task->first;
    } while (counter != start);
    if (loser)
        task->next_turn = loser;
    return any_left_out;
}

/*
 * A counter that keeps its slot goes on undisturbed, and one that moves is charged for the gap. The
 * others' turns end and begin at one instant, or the time spent here would inflate every estimate.
 */
static enum pmu_result apply(struct pmu_bank *bank, const struct assignment *assignment)
{
    uint64_t now = pmu_read_tsc();
    uint32_t kept = 0, moved = 0;

    PMU_FOR_EACH_SLOT (slot, bank->task_slots ? assignment->taken : 0) {
        if (assignment->counter[slot] == bank->loaded[slot])
            kept |= PMU_SLOT_BIT(slot);
        else if (assignment->counter[slot]->running)
            moved |= PMU_SLOT_BIT(slot);
    }
    if (bank->task_slots != kept)
        pmu_bank_unload(bank, bank->task_slots & ~kept, now);

    uint32_t arriving = assignment->taken & ~kept;
    for (struct pmu_counter *counter = bank->current->first; counter; counter = counter->next)
        if (counter->started && !counter->enabled_on)
            pmu_counter_enable(bank, counter, now);
    PMU_FOR_EACH_SLOT (slot, arriving) {
        bank->loaded[slot] = assignment->counter[slot];
        pmu_counter_add_time(bank->loaded[slot], moved & PMU_SLOT_BIT(slot) ? pmu_read_tsc() : now);
    }
    bank->task_slots = assignment->taken;
    return arriving ? pmu_bank_load(bank, arriving) : PMU_OK;
}

enum pmu_result pmu_task_schedule(struct pmu_bank *bank)
{
    const struct pmu *pmu = bank->sampler.pmu;
    struct assignment assignment;
    bool any_multiplexed = false;

    assignment.bank = bank;
    assignment.open = pmu->programmed ? 0 : pmu->caps.usable & PMU_COUNTER_SLOTS & ~bank->own;
    assignment.taken = 0;
    for (struct pmu_counter *counter = bank->current->first; counter; counter = counter->next) {
        assignment.visited = 0;
        if (counter->multiplexed)
            any_multiplexed = true;
        else if (needs_slot(bank, counter) && !assign(&assignment, counter))
            return PMU_ERROR_BUSY;
    }
    bank->has_waiting = any_multiplexed && assign_multiplexed(&assignment, bank->current);
    return apply(bank, &assignment);
}

static void set_user_rdpmc(struct pmu_bank *bank, bool allowed)
{
    const struct pmu_ops *ops = &bank->sampler.pmu->ops;

    bank->granted_rdpmc = allowed;
    if (ops->set_user_rdpmc)
        ops->set_user_rdpmc(ops->context, allowed);
}

static void invalidate(struct pmu_task *task)
{
    task->switch_failed = true;
    for (struct pmu_counter *counter = task->first; counter; counter = counter->next)
        counter->invalid |= counter->started;
}

static enum pmu_result switch_in(struct pmu_bank *bank, struct pmu_task *task)
{
    if (bank->current) {
        invalidate(bank->current);
        pmu_task_switch_out(bank);
        return PMU_ERROR_ARGUMENT;
    }
    if (pmu_task_is_elsewhere(bank, task))
        return PMU_ERROR_WRONG_CPU;
    if (!pmu_bank_is_usable(bank))
        return PMU_ERROR_UNUSABLE;
    if (task->user_rdpmc && !bank->sampler.pmu->ops.set_user_rdpmc)
        return PMU_ERROR_UNSUPPORTED;
    set_user_rdpmc(bank, task->user_rdpmc);
    bank->current = task;
    task->bank = bank;
    task->switch_failed = false;
    if (!task->first)
        return PMU_OK;

    pmu_bank_enter(bank);
    enum pmu_result result = pmu_task_schedule(bank);
    pmu_bank_leave(bank);
    if (result != PMU_OK)
        pmu_task_switch_out(bank);
    return result;
}

enum pmu_result pmu_task_switch_in(struct pmu_bank *bank, struct pmu_task *task)
{
    if (!task || task == bank->current)
        return PMU_ERROR_ARGUMENT;
    enum pmu_result result = switch_in(bank, task);
    if (result != PMU_OK)
        invalidate(task);
    return result;
}

void pmu_task_switch_out(struct pmu_bank *bank)
{
    struct pmu_task *task = bank->current;

    if (!task)
        return;
    if (task->first) {
        pmu_bank_enter(bank);
        uint64_t now = pmu_read_tsc();
        pmu_bank_unload(bank, bank->task_slots, now);
        for (struct pmu_counter *counter = task->first; counter; counter = counter->next)
            if (counter->enabled_on)
                pmu_counter_disable(bank, counter, now);
        pmu_bank_leave(bank);
    }
    if (bank->granted_rdpmc)
        set_user_rdpmc(bank, false);
    bank->has_waiting = false;
    bank->current = NULL;
    task->bank = NULL;
}

enum pmu_result pmu_task_rotate(struct pmu_bank *bank)
{
    if (!pmu_bank_is_usable(bank))
        return PMU_ERROR_UNUSABLE;
    pmu_bank_enter(bank);
    pmu_bank_catch_wraps(bank);
    enum pmu_result result = bank->has_waiting ? pmu_task_schedule(bank) : PMU_OK;
    pmu_bank_leave(bank);
    return result;
}

enum pmu_result pmu_task_exit(struct pmu_bank *bank, struct pmu_task *task)
{
    if (!task)
        return PMU_ERROR_ARGUMENT;
    if (pmu_task_is_elsewhere(bank, task))
        return PMU_ERROR_WRONG_CPU;
    if (task == bank->current)
        pmu_task_switch_out(bank);
    while (task->first)
        pmu_counter_release(bank, task->first);
    task->switch_failed = false;
    return PMU_OK;
}
