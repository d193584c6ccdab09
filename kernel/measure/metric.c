#include "kernel/measure/result.h"

#include "arch/tsc.h"

/* A count whose event is in a row is divided by the row's base; any other becomes a rate. */
static const struct {
    enum pmu_generic event, base;
    const char *unit;
    bool percent;
} ratios[] = {
    {PMU_INSTRUCTIONS, PMU_CYCLES, "insn per cycle", false},
    {PMU_CACHE_MISSES, PMU_CACHE_REFERENCES, "of all cache refs", true},
    {PMU_BRANCH_MISSES, PMU_BRANCHES, "of all branches", true},
    {PMU_STALLED_FRONTEND, PMU_CYCLES, "frontend cycles idle", true},
    {PMU_STALLED_BACKEND, PMU_CYCLES, "backend cycles idle", true},
};

/* The first count of each generic event for each choice of rings: what ratios divide by. */
struct bases {
    uint64_t value[PMU_GENERIC_EVENTS][PMU_RING_ALL + 1];
};

static struct metric rate(uint64_t value, uint64_t nanoseconds)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    struct metric metric = {NULL, (uint128_t)value * NS_PER_SECOND, nanoseconds, 3, false};
    size_t unit = 0;

    for (; unit + 1 < COUNT_OF(units) && metric.numerator >= metric.denominator * 1000; unit++)
        metric.denominator *= 1000;
    metric.unit = units[unit];
    return metric;
}

static struct metric metric_of(const struct count *count, const struct bases *bases,
                               uint64_t nanoseconds)
{
    uint64_t value = statistics_mean(&count->value);

    if (!count_has_value(count))
        return (struct metric){0};
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        uint64_t base = bases->value[ratios[i].base][count->rings];

        if (ratios[i].event == count->generic && base)
            return (struct metric){ratios[i].unit, (uint128_t)value * (ratios[i].percent ? 100 : 1),
                                   base, 2, ratios[i].percent};
    }
    if (!nanoseconds)
        return (struct metric){0};
    if (count->is_in_microjoules)
        return (struct metric){"W", (uint128_t)value * 1000, nanoseconds, 3, false};
    if (count->generic == PMU_CYCLES)
        return (struct metric){"GHz", value, nanoseconds, 3, false};
    return rate(value, nanoseconds);
}

void result_derive_metrics(struct measurement *result)
{
    struct bases bases = {0};

    result->nanoseconds = tsc_to_ns(statistics_mean(&result->elapsed));
    for (size_t i = result->count; i-- > 0;) {
        const struct count *count = &result->counts[i];

        if (count_has_value(count) && count->generic != PMU_NOT_GENERIC)
            bases.value[count->generic][count->rings] = statistics_mean(&count->value);
    }
    for (size_t i = 0; i < result->count; i++)
        result->counts[i].metric = metric_of(&result->counts[i], &bases, result->nanoseconds);
}
