/* The options of `bench`, which are nanoBench's. */
#ifndef KERNEL_BENCH_OPTIONS_H
#define KERNEL_BENCH_OPTIONS_H

#include "kernel/bench/aggregate.h"
#include "kernel/measure/conditions.h"
#include "kernel/request/usage.h"

#define BENCH_MAX_UNROLL_COUNT     10000000
#define BENCH_MAX_LOOP_COUNT       UINT32_MAX
#define BENCH_MAX_ALIGNMENT_OFFSET 65535

/* The pieces of code, in the order in which they first run. */
enum bench_part {
    PART_ONE_TIME_INIT,
    PART_INIT,
    PART_LATE_INIT,
    PART_SNIPPET,
    BENCH_PARTS,
};

struct bench_options {
    const char *code_files[BENCH_PARTS]; /* NULL where there is none */
    struct word_list configs, event_lists;
    const char *limit, *name; /* as they were typed, or NULL */
    uint64_t unroll_count, loop_count, alignment_offset;
    uint64_t measurements, warm_ups, initial_warm_ups;
    uint64_t cpu, ignored; /* nanoBench's -usr and -os go to `ignored` */
    struct condition_options conditions;
    enum aggregate aggregate;
    bool fixed_counters, basic_mode, no_mem, drain_front_end, take_counters;
    bool range, no_normalization, remove_empty_events, verbose, debug;
};

#endif
