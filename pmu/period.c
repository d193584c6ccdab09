#include "internal/period.h"
#include "internal/access.h"
#include "internal/cores.h"
#include "internal/support.h"
#include "overflow.h"

enum {
    LEAST_PERIOD = 2,
    SHORT_PERIOD = 4096,
    ANY_CODE = 0,
    /* A shorter reload could run out before the handler has unmasked and returned. */
    SAFE_DISTANCE = 256,
};

/* The first row that matches decides. */
static const struct {
    struct pmu_core_range cores;
    uint16_t code, min, step;
} period_errata[] = {
    {CORE(NEHALEM), ANY_CODE, 32, 1},
    {CORE(HASWELL), 0x01c0, 128, 1}, /* HSW11 */
    {CORE(HASWELL), ANY_CODE, 32, 1},
    {CORE(BROADWELL), 0x01c0, 128, 64}, /* BDM11, BDM55 */
};

uint64_t pmu_widest_write(const struct pmu_caps *caps, uint32_t slots)
{
    uint64_t widest = pmu_width_mask(caps, 0);

    if (slots & PMU_FIXED_SLOTS)
        widest &= pmu_width_mask(caps, PMU_SLOT_FIXED);
    /* The old addresses sign-extend bit 31 of what is written. */
    if (!(caps->features & PMU_HAS_FULL_WIDTH_WRITE))
        widest = UINT32_MAX;
    return widest >> 1;
}

static void find_limits(const struct pmu_caps *caps, const struct pmu_event *event,
                        struct pmu_period_limits *limits)
{
    limits->max = pmu_widest_write(caps, event->slots);
    limits->min = LEAST_PERIOD;
    limits->step = 1;
    for (size_t i = 0; i < PMU_LENGTH(period_errata); i++) {
        uint16_t code = period_errata[i].code;
        if (pmu_core_in(caps, period_errata[i].cores) &&
            (code == ANY_CODE || code == (event->select & PMU_SELECT_CODE))) {
            limits->min = period_errata[i].min;
            limits->step = period_errata[i].step;
            return;
        }
    }
}

static uint64_t clamp(const struct pmu_period_limits *limits, uint64_t period)
{
    if (period > limits->max)
        period = limits->max;
    return period < limits->min ? limits->min : period & ~(limits->step - 1);
}

uint64_t pmu_clamp_period(const struct pmu_caps *caps, const struct pmu_event *event,
                          uint64_t period)
{
    struct pmu_period_limits limits;

    find_limits(caps, event, &limits);
    return clamp(&limits, period);
}

void pmu_describe_counter(const struct pmu_caps *caps, const struct pmu_event *event, unsigned slot,
                          struct pmu_sampled_counter *counter)
{
    counter->msr = pmu_counter_msr(caps, slot);
    counter->merged_msr = event->paired ? pmu_counter_msr(caps, slot + 1) : 0;
    counter->mask = pmu_width_mask(caps, slot);
    find_limits(caps, event, &counter->limits);
}

static uint64_t shortest_distance(const struct pmu_sampled_counter *counter)
{
    uint64_t quarter = counter->period >> 2;
    return clamp(&counter->limits, quarter < SAFE_DISTANCE ? quarter : SAFE_DISTANCE);
}

/* With a carry, a merged pair or a step to keep to, every reload takes the slow path. */
static void update_short_skid(struct pmu_sampled_counter *counter)
{
    bool plain = !counter->carry && !counter->merged_msr && counter->limits.step == 1;
    counter->short_skid = plain ? counter->period - shortest_distance(counter) + 1 : 0;
}

/* A short period could run out between the restart and a late unmask. */
void pmu_suit_order_to_period(struct pmu_sampler *sampler, uint64_t period)
{
    if (period < SHORT_PERIOD && sampler->order == PMU_PMI_INTEL_LATE)
        sampler->order = PMU_PMI_INTEL_MID;
}

uint64_t pmu_sampler_set_period(struct pmu_sampler *sampler, unsigned slot, uint64_t period)
{
    if (slot >= PMU_MAX_COUNTERS || !sampler->counter[slot].period)
        return 0;
    struct pmu_sampled_counter *counter = &sampler->counter[slot];
    counter->period = clamp(&counter->limits, period);
    counter->carry = 0;
    update_short_skid(counter);
    pmu_suit_order_to_period(sampler, counter->period);
    return counter->period;
}

bool pmu_load_distance(struct pmu *pmu, const struct pmu_sampled_counter *counter,
                       uint64_t distance)
{
    return (!counter->merged_msr || pmu_wrmsr(pmu, counter->merged_msr, PMU_AMD_MERGE_NEGATIVE)) &&
           pmu_wrmsr(pmu, counter->msr, -distance & counter->mask);
}

bool pmu_load_partial_period(struct pmu *pmu, struct pmu_sampled_counter *counter, uint64_t left)
{
    counter->total = clamp(&counter->limits, left);
    counter->carry = (int64_t)(left - counter->total);
    update_short_skid(counter);
    return pmu_load_distance(pmu, counter, counter->total);
}

bool pmu_must_stop_to_reload(const struct pmu_sampler *sampler, uint32_t slots, uint32_t sampling)
{
    uint32_t counters = slots & PMU_COUNTER_SLOTS;
    bool counts_ring_0 = false;

    if (sampler->pmu->caps.features & PMU_HAS_GLOBAL_CONTROL || !(counters & (counters - 1)))
        return false;
    PMU_FOR_EACH_SLOT (slot, sampling & PMU_GENERAL_SLOTS)
        counts_ring_0 |= (sampler->pass.select[slot] & PMU_SELECT_OS) != 0;
    return counts_ring_0;
}

int64_t pmu_signed_reading(const struct pmu_sampled_counter *counter, uint64_t reading)
{
    return (int64_t)(pmu_is_negative(counter, reading) ? reading | ~counter->mask
                                                       : reading & counter->mask);
}

void pmu_pmi_reload_slow_path(struct pmu *pmu, struct pmu_sampled_counter *counter, uint64_t skid)
{
    int64_t period = (int64_t)counter->period;

    if (counter->carry == -period) { /* the last reload passed over a sample */
        counter->skipped++;
        counter->carry = 0;
    }
    int64_t due = period - (int64_t)skid + counter->carry;

    /* If whole periods have passed, the last gets its sample soon and the others are skipped. */
    if (due < 0) {
        uint64_t periods = pmu_divide(-due, counter->period);
        counter->skipped += periods;
        due += (int64_t)(periods * counter->period);
    }
    uint64_t distance = shortest_distance(counter);
    if (due > (int64_t)distance)
        distance = clamp(&counter->limits, due);
    /* Behind twice in a row: the handler may outlast that distance, and would never catch up. */
    else if (counter->carry < 0 && due + period > (int64_t)distance)
        distance = clamp(&counter->limits, due + period);
    counter->carry = due - (int64_t)distance;
    counter->total += skid + distance;
    counter->overflows++;
    update_short_skid(counter);
    pmu_load_distance(pmu, counter, distance);
}
