/* Measuring a snippet on the calling CPU: the shorter and the longer window, for every pass. */
#ifndef KERNEL_BENCH_RUN_H
#define KERNEL_BENCH_RUN_H

#include "kernel/bench/events.h"
#include "kernel/bench/harness.h"
#include "kernel/measure/noise.h"
#include "kernel/measure/plan.h"

struct bench_count {
    const char *name, *label; /* in the record, and in the text */
    enum pmu_generic generic;
    const struct config_line *msr_line; /* NULL for a counter of the PMU */
    struct pmu_placement placement;     /* without a place, the rest is zero */
    uint64_t *readings[2]; /* of the shorter and the longer window, in the order taken */
    struct summary summary;
};

struct bench_result {
    const struct bench_options *options;
    size_t count;
    struct bench_count *counts; /* in the order of the plan */
    struct noise noise;
};

/* `result` starts out zeroed, and `limit_us` applies to each run. Errors are reported. */
enum status bench_run(struct harness *harness, struct pmu *pmu, const struct bench_events *events,
                      const struct plan *plan, uint64_t limit_us, struct bench_result *result);

#endif
