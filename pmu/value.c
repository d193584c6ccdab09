/* A single counter's count and times, and what can be said of them. */
#include "internal/access.h"
#include "internal/bank.h"
#include "internal/period.h"

/* A register is read 64 times in the ticks that it takes to fill at one event a tick. */
enum {
    WRAP_MARGIN_SHIFT = 6
};

/*
 * A bank keeps no pointer to its CPU's clocks, which a caller may drop without a release. So they,
 * and paused counters, learn of a close only when they are next used.
 */
static void stop_as_of_close(struct pmu_counter *counter)
{
    const struct pmu_bank *bank = counter->bank;

    if (pmu_counter_predates_bank(counter)) {
        counter->invalid = true;
    } else {
        if (counter->running)
            counter->count += counter->slot == PMU_SLOT_TSC
                                  ? bank->closed_at - counter->timed_until
                                  : bank->final_mperf - counter->last_reading;
        pmu_counter_add_time(counter, bank->closed_at);
    }
    counter->started = counter->paused = counter->running = false;
    counter->enabled_on = NULL;
}

enum pmu_result pmu_counter_reach(const struct pmu_bank *bank, struct pmu_counter *counter)
{
    if (counter->task)
        return pmu_task_is_elsewhere(bank, counter->task) ? PMU_ERROR_WRONG_CPU : PMU_OK;
    if (counter->enabled_on && (counter->bank->is_closed || pmu_counter_predates_bank(counter)))
        stop_as_of_close(counter);
    return counter->enabled_on && counter->enabled_on != bank ? PMU_ERROR_WRONG_CPU : PMU_OK;
}

/* `reading` has moved by `events` since the times were updated. Few need no look at the clock. */
static void add_events(struct pmu_counter *counter, uint64_t events, uint64_t reading)
{
    counter->count += events;
    counter->last_reading = reading;
    if (events > pmu_most_events(0) &&
        events > pmu_most_events(pmu_read_tsc() - counter->timed_until))
        counter->invalid = true;
}

/* A register that cannot be read is taken to have stood still. */
static void count_register(struct pmu_bank *bank, struct pmu_counter *counter, uint32_t msr,
                           uint64_t mask)
{
    uint64_t reading;

    if (!pmu_rdmsr(bank->sampler.pmu, msr, &reading)) {
        counter->invalid = true;
        return;
    }
    add_events(counter, (reading - counter->last_reading) & mask, reading);
}

static void count_clock(struct pmu_bank *bank, struct pmu_counter *counter, uint64_t now)
{
    if (counter->slot == PMU_SLOT_TSC)
        counter->count += now - counter->timed_until;
    else
        count_register(bank, counter, PMU_MSR_MPERF, UINT64_MAX);
}

void pmu_counter_enable(struct pmu_bank *bank, struct pmu_counter *counter, uint64_t now)
{
    struct pmu *pmu = bank->sampler.pmu;

    counter->enabled_on = bank;
    counter->timed_until = now;
    if (pmu_counter_is_clock(counter))
        counter->running = counter->slot == PMU_SLOT_TSC ||
                           (pmu->caps.usable & PMU_SLOT_BIT(PMU_SLOT_MPERF) &&
                            pmu_rdmsr(pmu, PMU_MSR_MPERF, &counter->last_reading));
}

void pmu_counter_disable(struct pmu_bank *bank, struct pmu_counter *counter, uint64_t now)
{
    if (counter->running)
        count_clock(bank, counter, now);
    pmu_counter_add_time(counter, now);
    counter->running = false;
    counter->enabled_on = NULL;
}

/* Here `last_reading` is the events since the load. A reload in the middle means a second try. */
static uint64_t refresh_period(struct pmu_bank *bank, struct pmu_counter *counter)
{
    const struct pmu_sampled_counter *state = &bank->sampler.counter[counter->slot];
    uint64_t overflows, reading, events;
    int64_t due;

    do {
        overflows = state->overflows;
        PMU_BARRIER();
        if (!pmu_rdmsr(bank->sampler.pmu, state->msr, &reading)) {
            counter->invalid = true;
            return 0;
        }
        int64_t past_overflow = pmu_signed_reading(state, reading);
        events = state->total + past_overflow;
        due = state->carry - past_overflow;
        PMU_BARRIER();
    } while (overflows != state->overflows);

    /* Just after an overflow, negating the reading would give a huge count and end the sampling. */
    uint64_t unserved = due > 0 ? 0 : pmu_divide(-due, counter->period) + 1;
    counter->left = due + unserved * counter->period;
    add_events(counter, events - counter->last_reading, events);
    return unserved;
}

uint64_t pmu_counter_refresh(struct pmu_bank *bank, struct pmu_counter *counter)
{
    const struct pmu_sampled_counter *state = &bank->sampler.counter[counter->slot];

    if (counter->period)
        return refresh_period(bank, counter);
    count_register(bank, counter, state->msr, state->mask);
    return 0;
}

void pmu_bank_catch_wraps(struct pmu_bank *bank)
{
    uint64_t now = pmu_read_tsc();

    if (now - bank->read_at <= pmu_width_mask(&bank->sampler.pmu->caps, 0) >> WRAP_MARGIN_SHIFT)
        return;
    bank->read_at = now;
    PMU_FOR_EACH_SLOT (slot, bank->sampler.pass.slots)
        pmu_counter_refresh(bank, bank->loaded[slot]);
}

static enum pmu_result bring_up_to_date(struct pmu_bank *bank, struct pmu_counter *counter)
{
    enum pmu_result result = pmu_counter_reach(bank, counter);

    if (result != PMU_OK || !counter->enabled_on)
        return result;
    pmu_bank_enter(bank);
    uint64_t now = pmu_read_tsc();
    if (counter->running && pmu_counter_is_clock(counter))
        count_clock(bank, counter, now);
    else if (counter->running)
        pmu_counter_refresh(bank, counter);
    pmu_counter_add_time(counter, now);
    pmu_bank_leave(bank);
    return PMU_OK;
}

uint64_t pmu_counter_read(struct pmu_bank *bank, struct pmu_counter *counter)
{
    bool is_raw = !counter->task || counter->event.generic == PMU_NOT_GENERIC;
    uint64_t mperf;

    if (is_raw && counter->slot == PMU_SLOT_TSC)
        return pmu_read_tsc();
    if (is_raw && counter->slot == PMU_SLOT_MPERF && bank->sampler.pmu) {
        pmu_rdmsr(bank->sampler.pmu, PMU_MSR_MPERF, &mperf);
        return mperf;
    }
    bring_up_to_date(bank, counter);
    if (!counter->period)
        return counter->count;
    return counter->left < counter->period ? counter->left : counter->period;
}

static enum pmu_value_status status_of(const struct pmu_counter *counter)
{
    if (counter->invalid)
        return PMU_VALUE_INVALID;
    if (counter->time_running == counter->time_enabled)
        return PMU_VALUE_EXACT;
    return counter->time_running ? PMU_VALUE_SCALED : PMU_VALUE_NOT_COUNTED;
}

/* A handler that pauses the counter adds to its count and times, so it must wait for the copy. */
enum pmu_result pmu_counter_read_value(struct pmu_bank *bank, struct pmu_counter *counter,
                                       struct pmu_counter_value *value)
{
    pmu_zero(value, sizeof *value);
    if (!counter->event.slots) /* It was never allocated. */
        return PMU_ERROR_ARGUMENT;
    enum pmu_result result = bring_up_to_date(bank, counter);
    if (result != PMU_OK)
        return result;
    pmu_bank_enter(bank);
    value->status = status_of(counter);
    value->count = value->estimate = counter->count;
    value->time_enabled = counter->time_enabled;
    value->time_running = counter->time_running;
    pmu_bank_leave(bank);
    if (value->status == PMU_VALUE_SCALED)
        value->estimate = counter->written + pmu_scale(value->count - counter->written,
                                                       value->time_enabled, value->time_running);
    return PMU_OK;
}
