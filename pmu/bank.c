/* A bank is a sampler whose pass changes one slot at a time, so both share one PMI entry. */
#include "internal/bank.h"
#include "internal/access.h"
#include "internal/period.h"
#include "internal/support.h"
#include "overflow.h"

enum pmu_result pmu_bank_open(struct pmu_bank *bank, struct pmu *pmu)
{
    pmu_zero(bank, sizeof *bank);
    bank->sampler.pmu = pmu;
    bank->sampler.idle_control = pmu->idle_control;
    return pmu->cause == PMU_CAUSE_NONE ? PMU_OK : PMU_ERROR_UNUSABLE;
}

void pmu_bank_close(struct pmu_bank *bank)
{
    pmu_task_switch_out(bank);
    PMU_FOR_EACH_SLOT (slot, bank->sampler.pass.slots)
        pmu_counter_stop(bank, bank->loaded[slot]);
}

uint32_t pmu_bank_interrupt(struct pmu_bank *bank)
{
    return pmu_overflow(&bank->sampler);
}

bool pmu_bank_is_loaded(const struct pmu_bank *bank, const struct pmu_counter *counter)
{
    return counter->slot < PMU_MAX_COUNTERS && bank->loaded[counter->slot] == counter;
}

/* Makes `slots` the running ones. `run_control` is set first, as the handler restores it. */
static bool set_slots(struct pmu_sampler *sampler, uint32_t slots)
{
    struct pmu *pmu = sampler->pmu;

    sampler->pass.slots = pmu->banked = slots;
    sampler->run_control = pmu_control_value(pmu, slots);
    PMU_BARRIER();
    return pmu_write_control(pmu, slots);
}

/* Sets a slot's own enable for an event, or clears it if `event` is NULL. */
static bool set_event(struct pmu_sampler *sampler, unsigned slot, const struct pmu_event *event)
{
    struct pmu *pmu = sampler->pmu;
    struct pmu_pass *pass = &sampler->pass;

    if (event)
        pmu_enable_event(pass, slot, event->select, event->rings);
    else if (slot < PMU_SLOT_FIXED)
        pass->select[slot] = 0;
    else
        pass->fixed_control &= ~pmu_fixed_field(slot, PMU_FIXED_FIELD);
    if (event && sampler->counter[slot].period)
        pmu_enable_interrupt(pass, slot);
    return slot < PMU_SLOT_FIXED
               ? pmu_wrmsr(pmu, pmu_select_msr(&pmu->caps, slot), pass->select[slot])
               : pmu_write_fixed_control(pmu, pass->fixed_control);
}

static bool load_value(struct pmu_sampler *sampler, struct pmu_counter *counter)
{
    struct pmu *pmu = sampler->pmu;
    struct pmu_sampled_counter *state = &sampler->counter[counter->slot];

    pmu_zero(state, sizeof *state);
    pmu_describe_counter(&pmu->caps, &counter->event, counter->slot, state);
    if (!counter->period) {
        counter->last_reading = counter->value & state->limits.max;
        return pmu_wrmsr(pmu, state->msr, counter->last_reading);
    }
    if (!pmu_load_distance(pmu, state,
                           pmu_clamp_period(&pmu->caps, &counter->event, counter->value)))
        return false;
    sampler->status_bits = pmu_status_bits(&pmu->caps, pmu->caps.usable);
    if (sampler->order == PMU_PMI_IDLE)
        sampler->order = pmu_pmi_order(&pmu->caps);
    state->period = counter->period;
    pmu_sampler_set_period(sampler, counter->slot, counter->period);
    PMU_BARRIER();
    sampler->armed |= PMU_SLOT_BIT(counter->slot);
    pmu->ops.unmask_pmi(pmu->ops.context);
    return true;
}

enum pmu_result pmu_bank_load(struct pmu_bank *bank, struct pmu_counter *counter)
{
    struct pmu_sampler *sampler = &bank->sampler;
    unsigned slot = counter->slot;

    if (slot >= PMU_MAX_COUNTERS || pmu_bank_is_loaded(bank, counter))
        return PMU_OK;
    if (bank->loaded[slot] || sampler->pmu->programmed ||
        !(sampler->pmu->caps.usable & PMU_SLOT_BIT(slot)))
        return PMU_ERROR_BUSY;
    if (!set_slots(sampler, sampler->pass.slots | PMU_SLOT_BIT(slot)) ||
        !load_value(sampler, counter)) {
        set_slots(sampler, sampler->pass.slots & ~PMU_SLOT_BIT(slot));
        return PMU_ERROR_REJECTED;
    }
    bank->loaded[slot] = counter;
    if (set_event(sampler, slot, &counter->event))
        return PMU_OK;
    pmu_bank_unload(bank, counter);
    return PMU_ERROR_REJECTED;
}

uint64_t pmu_bank_refresh(struct pmu_bank *bank, struct pmu_counter *counter)
{
    const struct pmu_sampled_counter *state = &bank->sampler.counter[counter->slot];
    uint64_t reading;

    pmu_rdmsr(bank->sampler.pmu, state->msr, &reading);
    if (!counter->period) {
        counter->value += (reading - counter->last_reading) & state->mask;
        counter->last_reading = reading;
        return 0;
    }
    /* Just after an overflow, negating the reading would give a huge count and end the sampling. */
    int64_t due = state->carry - pmu_signed_reading(state, reading);
    uint64_t unserved = due > 0 ? 0 : pmu_divide(-due, counter->period) + 1;
    counter->value = due + unserved * counter->period;
    if (counter->value > counter->period)
        counter->value = counter->period;
    return unserved;
}

void pmu_bank_unload(struct pmu_bank *bank, struct pmu_counter *counter)
{
    struct pmu_sampler *sampler = &bank->sampler;
    unsigned slot = counter->slot;

    if (!pmu_bank_is_loaded(bank, counter))
        return;
    struct pmu_sampled_counter *state = &sampler->counter[slot];
    set_event(sampler, slot, NULL);
    sampler->stopping = counter->period != 0;
    PMU_BARRIER();
    sampler->armed &= ~PMU_SLOT_BIT(slot);
    PMU_BARRIER();

    uint64_t unserved = pmu_bank_refresh(bank, counter);
    counter->skipped += state->skipped + unserved;
    counter->overflows += state->overflows;
    sampler->uncounted += state->overflows + (unserved != 0);
    bank->loaded[slot] = NULL;
    set_slots(sampler, sampler->pass.slots & ~PMU_SLOT_BIT(slot));
    if (counter->period)
        pmu_acknowledge(sampler->pmu, PMU_SLOT_BIT(slot));
    if (!sampler->armed)
        sampler->order = PMU_PMI_IDLE;
    PMU_BARRIER();
    sampler->stopping = false;
}

static bool set_user_rdpmc(const struct pmu_bank *bank, bool allowed)
{
    const struct pmu_ops *ops = &bank->sampler.pmu->ops;

    if (ops->set_user_rdpmc)
        ops->set_user_rdpmc(ops->context, allowed);
    return ops->set_user_rdpmc || !allowed;
}

enum pmu_result pmu_task_switch_in(struct pmu_bank *bank, struct pmu_task *task)
{
    enum pmu_result result = PMU_OK;

    if (bank->current)
        return PMU_ERROR_ARGUMENT;
    if (bank->sampler.pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    if (!set_user_rdpmc(bank, task->user_rdpmc))
        return PMU_ERROR_UNSUPPORTED;
    bank->current = task;
    for (struct pmu_counter *c = task->first; c && result == PMU_OK; c = c->next) {
        if (bank->own & PMU_SLOT_BIT(c->slot))
            result = PMU_ERROR_BUSY;
        else if (c->started)
            result = pmu_bank_load(bank, c);
    }
    if (result != PMU_OK)
        pmu_task_switch_out(bank);
    return result;
}

void pmu_task_switch_out(struct pmu_bank *bank)
{
    if (!bank->current)
        return;
    for (struct pmu_counter *counter = bank->current->first; counter; counter = counter->next)
        pmu_bank_unload(bank, counter);
    bank->current = NULL;
    set_user_rdpmc(bank, false);
}
