/* Starting, stopping, pausing and writing a single counter. */
#include "internal/access.h"
#include "internal/bank.h"

static enum pmu_result check(const struct pmu_bank *bank, struct pmu_counter *counter)
{
    if (!counter->bank)
        return PMU_ERROR_ARGUMENT;
    if (!pmu_bank_is_usable(bank))
        return PMU_ERROR_UNUSABLE;
    return pmu_counter_reach(bank, counter);
}

/* Only a multiplexed counter can be on a slot that is the CPU's own. */
static enum pmu_result run_own_counter(struct pmu_bank *bank, struct pmu_counter *counter)
{
    bool needs_slot = !pmu_counter_is_clock(counter) && !counter->running && !counter->paused;

    if ((needs_slot && bank->sampler.pmu->programmed) || !pmu_counter_renew_reservation(counter))
        return PMU_ERROR_BUSY;
    bank->is_closed = false;
    if (needs_slot && bank->loaded[counter->slot]) {
        pmu_bank_unload(bank, PMU_SLOT_BIT(counter->slot), pmu_read_tsc());
        bank->has_waiting = true;
    }
    uint64_t now = pmu_read_tsc();
    if (!counter->enabled_on)
        pmu_counter_enable(bank, counter, now);
    if (!needs_slot)
        return PMU_OK;
    bank->loaded[counter->slot] = counter;
    pmu_counter_add_time(counter, now);
    return pmu_bank_load(bank, PMU_SLOT_BIT(counter->slot));
}

static enum pmu_result start(struct pmu_bank *bank, struct pmu_counter *counter)
{
    counter->started = true;
    if (!counter->task)
        return run_own_counter(bank, counter);
    counter->invalid |= counter->task->switch_failed;
    return counter->task == bank->current ? pmu_task_schedule(bank) : PMU_OK;
}

static void stop(struct pmu_bank *bank, struct pmu_counter *counter)
{
    uint64_t now = pmu_read_tsc();

    if (counter->running && !pmu_counter_is_clock(counter))
        pmu_bank_unload(bank, PMU_SLOT_BIT(counter->slot), now);
    if (counter->enabled_on)
        pmu_counter_disable(bank, counter, now);
    counter->started = false;
}

/* After a failure the counter is as it was: stopped, or paused. */
enum pmu_result pmu_counter_start(struct pmu_bank *bank, struct pmu_counter *counter)
{
    enum pmu_result result = check(bank, counter);

    if (result != PMU_OK)
        return result;
    if (!counter->task && counter->bank != bank)
        return PMU_ERROR_WRONG_CPU;

    pmu_bank_enter(bank);
    bool was_paused = counter->paused;
    counter->paused = false;
    result = start(bank, counter);
    if (result != PMU_OK && was_paused)
        counter->paused = true;
    else if (result != PMU_OK)
        stop(bank, counter);
    pmu_bank_leave(bank);
    return result;
}

enum pmu_result pmu_counter_stop_checked(struct pmu_bank *bank, struct pmu_counter *counter)
{
    enum pmu_result result = pmu_counter_reach(bank, counter);

    if (result != PMU_OK)
        return result;
    pmu_bank_enter(bank);
    stop(bank, counter);
    counter->paused = false;
    pmu_bank_leave(bank);
    return PMU_OK;
}

void pmu_counter_stop(struct pmu_bank *bank, struct pmu_counter *counter)
{
    pmu_counter_stop_checked(bank, counter);
}

enum pmu_result pmu_counter_pause(struct pmu_bank *bank, struct pmu_counter *counter)
{
    enum pmu_result result = counter ? check(bank, counter) : PMU_ERROR_ARGUMENT;

    if (result != PMU_OK)
        return result;
    if (!counter->started)
        return PMU_ERROR_ARGUMENT;
    if (pmu_counter_is_clock(counter))
        return PMU_ERROR_UNSUPPORTED;
    counter->paused = true;
    PMU_BARRIER();
    bank->pause_pending = true;
    if (!bank->busy)
        pmu_bank_leave(bank);
    return PMU_OK;
}

enum pmu_result pmu_counter_write(struct pmu_bank *bank, struct pmu_counter *counter,
                                  uint64_t value)
{
    enum pmu_result result = check(bank, counter);

    if (result != PMU_OK)
        return result;
    if (pmu_counter_is_clock(counter) || (counter->multiplexed && value))
        return PMU_ERROR_UNSUPPORTED;

    pmu_bank_enter(bank);
    bool was_started = counter->started;
    stop(bank, counter);
    if (counter->period) {
        counter->period = pmu_clamp_period(&bank->sampler.pmu->caps, &counter->event, value);
        counter->left = counter->period;
    } else {
        counter->count = counter->written = value;
        counter->time_enabled = counter->time_running = 0;
        counter->invalid = false;
    }
    if (was_started)
        result = start(bank, counter);
    if (result != PMU_OK)
        stop(bank, counter);
    pmu_bank_leave(bank);
    return result;
}

void pmu_bank_close(struct pmu_bank *bank)
{
    struct pmu *pmu = bank->sampler.pmu;

    pmu_task_switch_out(bank);
    pmu_bank_enter(bank);
    PMU_FOR_EACH_SLOT (slot, bank->sampler.pass.slots) {
        struct pmu_counter *counter = bank->loaded[slot];
        stop(bank, counter);
        counter->paused = false;
    }
    if (pmu_bank_is_usable(bank) && !pmu->programmed)
        pmu_write_control(pmu, 0);
    pmu_bank_leave(bank);
    bank->closed_at = pmu_read_tsc();
    if (pmu && pmu->caps.usable & PMU_SLOT_BIT(PMU_SLOT_MPERF))
        pmu_rdmsr(pmu, PMU_MSR_MPERF, &bank->final_mperf);
    PMU_BARRIER();
    bank->is_closed = true;
}
