/* Allocation of single counters, and the operations on one. */
#include "counter.h"
#include "internal/access.h"
#include "internal/bank.h"
#include "internal/support.h"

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
    uint32_t slots = event->slots & pmu->caps.usable;

    if (event->status == PMU_NOT_SUPPORTED || event->paired || event->extra_msr || event->alone ||
        (sampling && !pmu->ops.unmask_pmi))
        return 0;
    if (event->select & (PMU_SELECT_EDGE | PMU_SELECT_INVERT | PMU_SELECT_THRESHOLD))
        return slots & PMU_GENERAL_SLOTS;
    if (sampling || event->select & PMU_SELECT_UMASK || event->rings == PMU_RING_USER ||
        event->rings == PMU_RING_KERNEL)
        return slots & PMU_COUNTER_SLOTS;
    return slots;
}

static uint32_t taken_slots(const struct pmu_bank *bank, const struct pmu_task *task)
{
    uint32_t slots = bank->own;

    if (task) {
        for (const struct pmu_counter *counter = task->first; counter; counter = counter->next)
            slots |= PMU_SLOT_BIT(counter->slot);
    } else {
        PMU_FOR_EACH_SLOT (slot, PMU_COUNTER_SLOTS)
            if (bank->task_counters[slot] || bank->loaded[slot])
                slots |= PMU_SLOT_BIT(slot);
    }
    return slots & PMU_COUNTER_SLOTS;
}

static void set_value(const struct pmu *pmu, struct pmu_counter *counter, uint64_t value)
{
    if (counter->period)
        value = counter->period = pmu_clamp_period(&pmu->caps, &counter->event, value);
    counter->value = value;
}

enum pmu_result pmu_counter_allocate(struct pmu_bank *bank, struct pmu_counter *counter,
                                     struct pmu_task *task, const struct pmu_event *event,
                                     uint64_t period)
{
    const struct pmu *pmu = bank->sampler.pmu;

    pmu_zero(counter, sizeof *counter);
    counter->slot = PMU_SLOTS;
    if (!pmu || pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    uint32_t slots = capable_slots(pmu, event, period != 0);
    if (!slots)
        return PMU_ERROR_UNSUPPORTED;
    slots &= ~taken_slots(bank, task);
    if (!slots)
        return PMU_ERROR_BUSY;

    counter->slot = pmu_preferred_slot(slots);
    counter->bank = bank;
    counter->task = task;
    counter->period = period;
    pmu_copy(&counter->event, event, sizeof *event);
    set_value(pmu, counter, period);
    if (task) {
        counter->next = task->first;
        task->first = counter;
    }
    if (counter->slot < PMU_MAX_COUNTERS && task)
        bank->task_counters[counter->slot]++;
    else if (counter->slot < PMU_MAX_COUNTERS)
        bank->own |= PMU_SLOT_BIT(counter->slot);
    return PMU_OK;
}

void pmu_counter_release(struct pmu_bank *bank, struct pmu_counter *counter)
{
    if (!counter->bank)
        return;
    pmu_counter_stop(bank, counter);
    if (counter->task) {
        struct pmu_counter **link = &counter->task->first;
        while (*link != counter)
            link = &(*link)->next;
        *link = counter->next;
    }
    if (counter->slot < PMU_MAX_COUNTERS && counter->task)
        counter->bank->task_counters[counter->slot]--;
    else
        counter->bank->own &= ~PMU_SLOT_BIT(counter->slot);
    counter->bank = NULL;
    counter->slot = PMU_SLOTS;
}

enum pmu_result pmu_counter_start(struct pmu_bank *bank, struct pmu_counter *counter)
{
    enum pmu_result result = PMU_OK;

    if (!counter->bank || (!counter->task && counter->bank != bank))
        return PMU_ERROR_ARGUMENT;
    if (!counter->task || counter->task == bank->current)
        result = pmu_bank_load(bank, counter);
    counter->started = result == PMU_OK;
    return result;
}

void pmu_counter_stop(struct pmu_bank *bank, struct pmu_counter *counter)
{
    pmu_bank_unload(bank, counter);
    counter->started = false;
}

uint64_t pmu_counter_read(struct pmu_bank *bank, struct pmu_counter *counter)
{
    if (counter->slot == PMU_SLOT_TSC)
        counter->value = pmu_read_tsc();
    else if (counter->slot == PMU_SLOT_MPERF)
        pmu_rdmsr(bank->sampler.pmu, PMU_MSR_MPERF, &counter->value);
    else if (pmu_bank_is_loaded(bank, counter))
        pmu_bank_refresh(bank, counter);
    return counter->value;
}

enum pmu_result pmu_counter_write(struct pmu_bank *bank, struct pmu_counter *counter,
                                  uint64_t value)
{
    bool running = pmu_bank_is_loaded(bank, counter);

    if (!counter->bank)
        return PMU_ERROR_ARGUMENT;
    if (counter->slot >= PMU_MAX_COUNTERS)
        return PMU_ERROR_UNSUPPORTED;
    pmu_bank_unload(bank, counter);
    set_value(bank->sampler.pmu, counter, value);
    return running ? pmu_counter_start(bank, counter) : PMU_OK;
}
