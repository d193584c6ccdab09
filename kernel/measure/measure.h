/* Counting a workload on the calling CPU: every pass of a plan, as often as asked. */
#ifndef KERNEL_MEASURE_MEASURE_H
#define KERNEL_MEASURE_MEASURE_H

#include "kernel/measure/noise.h"
#include "kernel/measure/plan.h"
#include "kernel/measure/window.h"
#include "kernel/workload/workload.h"
#include "lib/statistics.h"

struct count {
    const char *name;
    enum pmu_generic generic;
    unsigned rings;
    enum pmu_status status;
    const char *note; /* the reason, if the event has no value */
    unsigned pass;
    uint64_t overhead;
    struct statistics raw, value;
};

struct measurement {
    unsigned cpu;
    size_t count, passes;
    struct count *counts;      /* in the order of the plan */
    struct statistics elapsed; /* TSC ticks of each run, less overhead */
    struct noise noise;
    struct measurement *next; /* the caller's */
};

static inline bool count_has_value(const struct count *count)
{
    return count->status == PMU_COUNTED || count->status == PMU_SUBSTITUTE;
}

/* Retired instructions and branches depend on the code alone. */
static inline bool is_exact_event(enum pmu_generic generic)
{
    return generic == PMU_INSTRUCTIONS || generic == PMU_BRANCHES;
}

struct measure_request {
    struct pmu *pmu;
    const struct plan *plan;
    struct workload *workload;
    struct window *window; /* mapped, with WINDOW_FRAME_SIZE bytes */
    uint64_t warmup, repeats;
};

/* `result` starts out zeroed. Errors are reported. */
enum status measure(const struct measure_request *request, struct measurement *result);

/* Adds up the means of a list of CPUs. `total` starts out zeroed. False: out of memory. */
bool measure_total(const struct measurement *cpus, struct measurement *total);

#endif
