/* What a workload's readings come to: a count, its statistics and a metric for each event. */
#ifndef KERNEL_MEASURE_RESULT_H
#define KERNEL_MEASURE_RESULT_H

#include "kernel/measure/plan.h"
#include "kernel/measure/runner.h"
#include "kernel/probe/regions.h"
#include "lib/statistics.h"

/* Metrics, and what is expected of them, are kept in billionths. */
#define BILLION 1000000000

struct metric {
    const char *unit; /* NULL if the count has no metric */
    uint128_t numerator, denominator;
    unsigned decimals;
    bool percent;
};

struct count {
    const char *name;
    enum pmu_generic generic;
    unsigned rings;
    bool is_in_ns; /* duration_time */
    enum pmu_status status;
    const char *note;  /* the reason, if the event has no value */
    bool exact;        /* see exactness.h */
    const char *doubt; /* why a count of instructions or branches is not exact */
    unsigned pass;
    uint64_t overhead;
    uint64_t of_probes;          /* in a region's: what is not in its readings, in the latest run */
    const struct series *series; /* NULL in a total, which has no median either */
    struct statistics raw, value;
    uint128_t twice_median; /* of the values: the sum of the middle two */
    struct metric metric;
    bool is_in_microjoules;
};

struct measurement {
    unsigned cpu;
    size_t count, passes;
    struct count *counts;      /* in the order of the plan */
    struct statistics elapsed; /* TSC ticks of each run, less overhead */
    const char *time_refusal;  /* why a pass is not in that, or NULL */
    bool is_time_rough;        /* a model has not worked it out in any pass */
    uint64_t nanoseconds;      /* their mean, or 0 if the TSC's rate is unknown */
    struct noise noise;
    const struct region *region; /* NULL for a whole run, which may have those that follow */
    uint64_t calls;
    bool has_rows;
    struct measurement *regions;
    size_t region_count;
    size_t asked_count;               /* of `counts`; the others are those of metrics */
    const struct metric_set *metrics; /* or NULL; these three are the caller's too */
    struct metric_value *values;
    size_t value_count;
    struct measurement *next; /* the caller's */
};

static inline bool count_has_value(const struct count *count)
{
    return count->status == PMU_COUNTED || count->status == PMU_SUBSTITUTE;
}

/* As perf has it. */
static inline const char *count_unit(const struct count *count)
{
    return count->is_in_ns ? "ns" : count->is_in_microjoules ? "Joules" : "";
}

/* Whether it was counted, and a reading was then found to be worthless. */
static inline bool count_is_refused(const struct count *count)
{
    return count->series && !count_has_value(count);
}

static inline uint64_t count_in_run(const struct count *count, uint64_t run)
{
    return pmu_less_overhead(count->series->raw[run], count->overhead);
}

/* Retired instructions and branches depend on the code alone. */
static inline bool is_retire_event(enum pmu_generic generic)
{
    return generic == PMU_INSTRUCTIONS || generic == PMU_BRANCHES;
}

/* From its series. False: out of memory. */
bool count_add_statistics(struct count *count);

/* `result` starts out zeroed. The overhead comes from the same `region` of `empty`. Without that
 * there is none, and no time. False: out of memory. */
bool result_summarise(struct measurement *result, const struct plan *plan,
                      const struct body *workload, const struct body *empty, size_t region);

/* Adds up the means of a list of CPUs: unless they `have_same_events`, only of those that were
 * asked for. `total` starts out zeroed. False: out of memory. */
bool result_total(struct measurement *total, const struct measurement *cpus, bool ran_at_once,
                  bool have_same_events);

/* Once a list of CPUs is whole. A region has rows for those on which it was entered. One that never
 * was has no values, and rows only if it is a function's. */
void result_choose_regions(struct measurement *cpus);

/* Gives each count perf's derived metric. Summaries and totals come with this done. */
void result_derive_metrics(struct measurement *result);

#endif
