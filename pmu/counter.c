/* Allocation and release of single counters. */
#include "counter.h"
#include "internal/bank.h"

/* A counter may be released on another CPU than the one whose bank holds its reservation. */
#define ORDER __ATOMIC_RELAXED

enum {
    FIXED_CAPABILITIES =
        PMU_CAN_USER | PMU_CAN_SYSTEM | PMU_CAN_INTERRUPT | PMU_CAN_WRITE | PMU_CAN_RDPMC,
    GENERAL_CAPABILITIES =
        FIXED_CAPABILITIES | PMU_CAN_EDGE | PMU_CAN_INVERT | PMU_CAN_THRESHOLD | PMU_CAN_UNIT_MASK,
    CLOCK_WIDTH = 64,
};

enum pmu_result pmu_describe(const struct pmu_caps *caps, unsigned slot,
                             struct pmu_description *description)
{
    if (slot >= PMU_SLOTS || !((caps->counters | caps->usable) & PMU_SLOT_BIT(slot)))
        return PMU_ERROR_ARGUMENT;
    pmu_zero(description, sizeof *description);
    description->name = pmu_slot_name(slot);
    description->width = CLOCK_WIDTH;
    description->usable = caps->usable & PMU_SLOT_BIT(slot);
    if (slot < PMU_MAX_COUNTERS) {
        description->width = slot < PMU_SLOT_FIXED ? caps->general_width : caps->fixed_width;
        description->capabilities =
            slot < PMU_SLOT_FIXED ? GENERAL_CAPABILITIES : FIXED_CAPABILITIES;
        description->rdpmc_index = pmu_rdpmc_index(slot);
    }
    return PMU_OK;
}

void pmu_event_tsc(struct pmu_event *event)
{
    pmu_zero(event, sizeof *event);
    event->rings = PMU_RING_ALL;
    event->slots = PMU_SLOT_BIT(PMU_SLOT_TSC);
    event->generic = PMU_NOT_GENERIC;
}

/* A fixed counter lacks the select's modifiers, and a clock lacks every filter and cannot
 * interrupt. */
static uint32_t capable_slots(const struct pmu *pmu, const struct pmu_event *event, bool sampling)
{
    uint32_t slots = event->slots;

    if (event->status == PMU_NOT_SUPPORTED || event->paired || event->extra_msr || event->alone ||
        (event->precision && event->precision != PMU_MOST_PRECISE) ||
        (sampling && !pmu->ops.unmask_pmi))
        return 0;
    if (event->select & (PMU_SELECT_EDGE | PMU_SELECT_INVERT | PMU_SELECT_THRESHOLD))
        return slots & PMU_GENERAL_SLOTS;
    if (sampling || event->select & PMU_SELECT_UMASK || event->rings == PMU_RING_USER ||
        event->rings == PMU_RING_KERNEL)
        return slots & PMU_COUNTER_SLOTS;
    return slots;
}

/* A CPU's own counter leaves alone what the tasks allocated here have reserved, and what the
 * current task has pinned. */
static uint32_t taken_slots(const struct pmu_bank *bank, const struct pmu_task *task)
{
    uint32_t slots = bank->own;

    if (task) {
        for (const struct pmu_counter *counter = task->first; counter; counter = counter->next)
            slots |= PMU_SLOT_BIT(counter->reserved_slot);
    } else {
        PMU_FOR_EACH_SLOT (slot, PMU_COUNTER_SLOTS) {
            const struct pmu_counter *loaded = __atomic_load_n(&bank->loaded[slot], ORDER);
            if (__atomic_load_n(&bank->task_counters[slot], ORDER) ||
                (loaded && !loaded->multiplexed))
                slots |= PMU_SLOT_BIT(slot);
        }
    }
    return slots & PMU_COUNTER_SLOTS;
}

static void reserve(struct pmu_counter *counter)
{
    counter->opening = counter->bank->opening;
    if (counter->multiplexed || pmu_counter_is_clock(counter))
        return;
    counter->reserved_slot = counter->slot;
    if (counter->task)
        __atomic_fetch_add(&counter->bank->task_counters[counter->slot], 1, ORDER);
    else
        __atomic_fetch_or(&counter->bank->own, PMU_SLOT_BIT(counter->slot), ORDER);
}

static void unreserve(struct pmu_counter *counter)
{
    unsigned slot = counter->reserved_slot;

    if (slot >= PMU_MAX_COUNTERS || pmu_counter_predates_bank(counter))
        return;
    if (counter->task)
        __atomic_fetch_sub(&counter->bank->task_counters[slot], 1, ORDER);
    else
        __atomic_fetch_and(&counter->bank->own, ~PMU_SLOT_BIT(slot), ORDER);
}

/*
 * Returns those of `slots` that a pinned counter may take. If there are none, it frees one by
 * moving its task's others. It recurses at most once for each slot, as `visited` grows.
 */
static uint32_t make_room(struct pmu_bank *bank, struct pmu_task *task, uint32_t slots,
                          uint32_t *visited)
{
    slots &= bank->sampler.pmu->caps.usable & ~bank->own & ~*visited;
    uint32_t free = slots & ~taken_slots(bank, task);

    if (free || !task || task->user_rdpmc)
        return free;
    *visited |= slots;
    for (struct pmu_counter *other = task->first; other; other = other->next) {
        uint32_t held = slots & PMU_SLOT_BIT(other->reserved_slot);

        free = held && !other->running ? make_room(bank, task, other->event.slots, visited) : 0;
        if (free) {
            unreserve(other);
            other->bank = bank;
            other->slot = pmu_preferred_slot(free);
            reserve(other);
            return held;
        }
    }
    return 0;
}

bool pmu_counter_renew_reservation(struct pmu_counter *counter)
{
    uint32_t visited = 0;

    if (!pmu_counter_predates_bank(counter))
        return true;
    if (!make_room(counter->bank, NULL, PMU_SLOT_BIT(counter->slot), &visited))
        return false;
    reserve(counter);
    return true;
}

/* The pointer to a counter in its task's list, or the list's final NULL. */
static struct pmu_counter **link_to(struct pmu_task *task, const struct pmu_counter *counter)
{
    struct pmu_counter **link = &task->first;

    while (*link && *link != counter)
        link = &(*link)->next;
    return link;
}

static enum pmu_result allocate(struct pmu_bank *bank, struct pmu_counter *counter,
                                struct pmu_task *task, const struct pmu_event *event,
                                uint64_t period, bool multiplexed)
{
    const struct pmu *pmu = bank->sampler.pmu;

    if (task && *link_to(task, counter))
        return PMU_ERROR_ARGUMENT;
    pmu_zero(counter, sizeof *counter);
    counter->slot = counter->reserved_slot = PMU_SLOTS;
    if (multiplexed && !task)
        return PMU_ERROR_ARGUMENT;
    if (!pmu_bank_is_usable(bank))
        return PMU_ERROR_UNUSABLE;
    uint32_t slots = capable_slots(pmu, event, period != 0);
    uint32_t free = slots & pmu->caps.usable;
    if (!free)
        return PMU_ERROR_UNSUPPORTED;
    uint32_t visited = 0;
    if (!multiplexed)
        free = make_room(bank, task, free, &visited);
    if (!free)
        return PMU_ERROR_BUSY;

    /* A CPU's own counter would push a multiplexed one off its slot. */
    if (!task && free & ~bank->task_slots)
        free &= ~bank->task_slots;
    counter->slot = pmu_preferred_slot(free);
    counter->multiplexed = multiplexed;
    counter->bank = bank;
    counter->task = task;
    counter->core = pmu->caps.core;
    pmu_copy(&counter->event, event, sizeof *event);
    counter->event.slots = slots;
    if (period)
        counter->period = counter->left = pmu_clamp_period(&pmu->caps, event, period);
    reserve(counter);
    if (task)
        *link_to(task, NULL) = counter;
    return PMU_OK;
}

enum pmu_result pmu_counter_allocate(struct pmu_bank *bank, struct pmu_counter *counter,
                                     struct pmu_task *task, const struct pmu_event *event,
                                     uint64_t period)
{
    return allocate(bank, counter, task, event, period, false);
}

enum pmu_result pmu_counter_allocate_multiplexed(struct pmu_bank *bank, struct pmu_counter *counter,
                                                 struct pmu_task *task,
                                                 const struct pmu_event *event)
{
    return allocate(bank, counter, task, event, 0, true);
}

enum pmu_result pmu_counter_release_checked(struct pmu_bank *bank, struct pmu_counter *counter)
{
    struct pmu_task *task = counter->task;

    if (!counter->bank)
        return PMU_OK;
    enum pmu_result result = pmu_counter_stop_checked(bank, counter);
    if (result != PMU_OK)
        return result;
    if (task) {
        *link_to(task, counter) = counter->next;
        if (task->next_turn == counter)
            task->next_turn = counter->next;
    }
    unreserve(counter);
    counter->bank = NULL;
    counter->task = NULL;
    counter->slot = PMU_SLOTS;
    return PMU_OK;
}

void pmu_counter_release(struct pmu_bank *bank, struct pmu_counter *counter)
{
    pmu_counter_release_checked(bank, counter);
}
