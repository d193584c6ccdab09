/*
 * Moving single counters into their registers and out again. A bank is a sampler whose pass changes
 * a few slots at a time, so both share one PMI entry, which may interrupt any line here.
 */
#include "internal/bank.h"
#include "internal/access.h"
#include "internal/period.h"
#include "overflow.h"

enum pmu_result pmu_bank_open(struct pmu_bank *bank, struct pmu *pmu)
{
    struct pmu_sampler *sampler = &bank->sampler;

    pmu_zero(bank, sizeof *bank);
    if (!pmu)
        return PMU_ERROR_ARGUMENT;
    /* A probe sets the number back, so the time goes in too. */
    bank->opening = ++pmu->banks_opened + (uint32_t)pmu_read_tsc();
    sampler->pmu = pmu;
    sampler->idle_control = sampler->run_control = pmu->idle_control;
    sampler->status_bits = pmu_status_bits(&pmu->caps, pmu->caps.usable);
    bank->writable = pmu_widest_write(&pmu->caps, pmu->caps.usable);
    PMU_FOR_EACH_SLOT (slot, pmu->caps.usable & PMU_COUNTER_SLOTS) {
        sampler->counter[slot].msr = pmu_counter_msr(&pmu->caps, slot);
        sampler->counter[slot].mask = pmu_width_mask(&pmu->caps, slot);
        if (slot < PMU_SLOT_FIXED)
            sampler->select_msr[slot] = pmu_select_msr(&pmu->caps, slot);
    }
    return pmu_bank_is_usable(bank) ? PMU_OK : PMU_ERROR_UNUSABLE;
}

uint32_t pmu_bank_interrupt(struct pmu_bank *bank)
{
    return pmu_overflow(&bank->sampler);
}

static void unload_paused(struct pmu_bank *bank)
{
    uint32_t paused = 0;

    PMU_FOR_EACH_SLOT (slot, bank->sampler.pass.slots)
        if (bank->loaded[slot]->paused)
            paused |= PMU_SLOT_BIT(slot);
    if (paused)
        pmu_bank_unload(bank, paused, pmu_read_tsc());
}

void pmu_bank_leave(struct pmu_bank *bank)
{
    for (;;) {
        PMU_BARRIER();
        bank->busy = false;
        PMU_BARRIER();
        if (!bank->pause_pending)
            return;
        pmu_bank_enter(bank);
        bank->pause_pending = false;
        PMU_BARRIER();
        unload_paused(bank);
    }
}

/*
 * Writes each slot's own enable as the pass has it. Starting and stopping run these same
 * instructions, so counters that are switched together cover an equal stretch.
 */
__attribute__((noinline)) static bool write_enables(struct pmu_bank *bank, uint32_t slots)
{
    struct pmu *pmu = bank->sampler.pmu;
    const struct pmu_pass *pass = &bank->sampler.pass;
    bool worked = true;

    PMU_FOR_EACH_SLOT (slot, slots & PMU_GENERAL_SLOTS)
        worked &= pmu_wrmsr(pmu, bank->sampler.select_msr[slot], pass->select[slot]);
    if (slots & PMU_FIXED_SLOTS)
        worked &= pmu_write_fixed_control(pmu, pass->fixed_control);
    return worked;
}

static bool load_count(struct pmu_bank *bank, struct pmu_counter *counter)
{
    counter->last_reading = counter->count & bank->writable;
    return pmu_wrmsr(bank->sampler.pmu, bank->sampler.counter[counter->slot].msr,
                     counter->last_reading);
}

/* A slot's `overflows` is never reset, since the handler tells late interrupts by their sum. */
static bool load_period(struct pmu_bank *bank, struct pmu_counter *counter)
{
    struct pmu_sampler *sampler = &bank->sampler;
    struct pmu_sampled_counter *state = &sampler->counter[counter->slot];

    pmu_enable_interrupt(&sampler->pass, counter->slot);
    pmu_describe_counter(&sampler->pmu->caps, &counter->event, counter->slot, state);
    counter->slot_overflows = state->overflows;
    counter->last_reading = state->skipped = 0;
    state->period = counter->period;
    return pmu_load_partial_period(sampler->pmu, state, counter->left);
}

/* The handler restores `run_control`, so that is set before the handler has anything to do. */
static void arm(struct pmu_sampler *sampler, uint32_t slots)
{
    struct pmu *pmu = sampler->pmu;

    sampler->run_control = pmu_control_value(pmu, pmu->banked);
    sampler->stop_to_reload = pmu_must_stop_to_reload(sampler, pmu->banked, sampler->armed | slots);
    if (!slots)
        return;
    PMU_BARRIER();
    if (sampler->order == PMU_PMI_IDLE)
        sampler->order = pmu_pmi_order(&pmu->caps);
    PMU_FOR_EACH_SLOT (slot, slots)
        pmu_suit_order_to_period(sampler, sampler->counter[slot].period);
    PMU_BARRIER();
    sampler->armed |= slots;
    pmu->ops.unmask_pmi(pmu->ops.context);
}

enum pmu_result pmu_bank_load(struct pmu_bank *bank, uint32_t slots)
{
    struct pmu_sampler *sampler = &bank->sampler;
    struct pmu *pmu = sampler->pmu;
    uint32_t sampling = 0;
    bool worked = true;

    PMU_FOR_EACH_SLOT (slot, slots) {
        struct pmu_counter *counter = bank->loaded[slot];

        counter->running = true;
        counter->slot = slot;
        pmu_enable_event(&sampler->pass, slot, counter->event.select, counter->event.rings);
        if (counter->period) {
            sampling |= PMU_SLOT_BIT(slot);
            worked &= load_period(bank, counter);
        } else {
            worked &= load_count(bank, counter);
        }
    }
    pmu->banked = sampler->pass.slots | slots;
    if (sampler->armed | sampling)
        arm(sampler, sampling);
    PMU_BARRIER();
    sampler->pass.slots = pmu->banked; /* From here on, the handler may start them. */
    PMU_BARRIER();
    if (worked && pmu_write_control(pmu, pmu->banked) && write_enables(bank, slots))
        return PMU_OK;

    PMU_FOR_EACH_SLOT (slot, slots)
        bank->loaded[slot]->invalid = true;
    pmu_bank_unload(bank, slots, pmu_read_tsc());
    return PMU_ERROR_REJECTED;
}

/*
 * Takes a stopped counter from the handler. If it has overflowed, its interrupt may be on its way,
 * and the handler must expect that before it loses sight of the counter.
 */
static void disarm(struct pmu_sampler *sampler, unsigned slot)
{
    const struct pmu_sampled_counter *state = &sampler->counter[slot];
    uint64_t reading;

    pmu_rdmsr(sampler->pmu, state->msr, &reading);
    bool overflowed = !pmu_is_negative(state, reading);
    if (overflowed) {
        pmu_await_interrupt(sampler);
        sampler->uncounted++;
    }
    PMU_BARRIER();
    sampler->armed &= ~PMU_SLOT_BIT(slot);
    PMU_BARRIER();
    if (overflowed)
        pmu_acknowledge(sampler->pmu, PMU_SLOT_BIT(slot));
    if (!sampler->armed) {
        sampler->order = PMU_PMI_IDLE;
        PMU_BARRIER();
        sampler->run_control = sampler->idle_control;
    }
}

static void save_period(struct pmu_bank *bank, struct pmu_counter *counter)
{
    const struct pmu_sampled_counter *state = &bank->sampler.counter[counter->slot];

    disarm(&bank->sampler, counter->slot);
    counter->skipped += pmu_counter_refresh(bank, counter) + state->skipped;
    counter->overflows += state->overflows - counter->slot_overflows;
}

/* The slots' bits stay set in global control, where they do nothing until the next load. */
void pmu_bank_unload(struct pmu_bank *bank, uint32_t slots, uint64_t now)
{
    struct pmu_pass *pass = &bank->sampler.pass;

    PMU_FOR_EACH_SLOT (slot, slots) {
        if (slot < PMU_SLOT_FIXED)
            pass->select[slot] = 0;
        else
            pass->fixed_control &= ~pmu_fixed_field(slot, PMU_FIXED_FIELD);
    }
    bool stopped = write_enables(bank, slots);

    PMU_FOR_EACH_SLOT (slot, slots) {
        struct pmu_counter *counter = bank->loaded[slot];

        if (counter->period)
            save_period(bank, counter);
        else
            pmu_counter_refresh(bank, counter);
        pmu_counter_add_time(counter, now);
        counter->running = false;
        if (!stopped)
            counter->invalid = true;
        bank->loaded[slot] = NULL;
    }
    bank->sampler.pmu->banked = pass->slots &= ~slots;
    bank->task_slots &= ~slots;
}
