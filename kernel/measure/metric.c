#include "kernel/measure/metric.h"

#include "arch/tsc.h"

#define NS_PER_SECOND 1000000000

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

void metric_find_bases(const struct measurement *measurement, struct metric_bases *bases)
{
    *bases =
        (struct metric_bases){.nanoseconds = tsc_to_ns(statistics_mean(&measurement->elapsed))};
    for (size_t i = measurement->count; i-- > 0;) {
        const struct count *count = &measurement->counts[i];

        if (count_has_value(count) && count->generic != PMU_NOT_GENERIC)
            bases->value[count->generic][count->rings] = statistics_mean(&count->value);
    }
}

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

struct metric metric_of(const struct count *count, const struct metric_bases *bases)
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
    if (!bases->nanoseconds)
        return (struct metric){0};
    if (count->generic == PMU_CYCLES)
        return (struct metric){"GHz", value, bases->nanoseconds, 3, false};
    return rate(value, bases->nanoseconds);
}
