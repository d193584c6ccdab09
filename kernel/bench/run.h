/* Measuring a snippet on the calling CPU: the shorter and the longer window, for every pass. */
#ifndef KERNEL_BENCH_RUN_H
#define KERNEL_BENCH_RUN_H

#include "kernel/bench/events.h"
#include "kernel/bench/harness.h"
#include "kernel/measure/context.h"

enum bench_window {
    SHORTER,
    LONGER,
    BENCH_WINDOWS,
};

struct bench_count {
    const char *name, *label; /* in the record, and in the text */
    enum pmu_generic generic;
    unsigned rings;
    bool is_in_ns;                           /* its summary is; its readings are TSC ticks */
    const struct config_line *msr_line;      /* NULL for a counter of the PMU */
    struct pmu_placement placement;          /* without a place, the rest is zero */
    const uint64_t *readings[BENCH_WINDOWS]; /* in the order taken */
    struct summary summary;
    bool is_refused;   /* it had a place, and a reading was worthless */
    const char *doubt; /* why a count of instructions or branches is not exact */
};

struct bench_result {
    const struct bench_options *options;
    uint32_t code_crc32; /* of the snippet */
    size_t count;
    struct bench_count *counts; /* in the order of the plan */
    struct noise noise;
};

/* The plan has its passes, and `result` starts out zeroed. Errors are reported. */
enum status bench_run(struct context *context, struct harness *harness,
                      const struct bench_events *events, struct bench_result *result);

#endif
