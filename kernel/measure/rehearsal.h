/*
 * A long Linux program's rehearsal, counted. Where the host vouches for the machine, that does what
 * a warm-up would do, or even what the one measured run would.
 */
#ifndef KERNEL_MEASURE_REHEARSAL_H
#define KERNEL_MEASURE_REHEARSAL_H

#include "kernel/measure/context.h"
#include "kernel/workload/workload.h"

/* For `warm_ups`: one, unless it cannot change a count. */
#define WARM_UP_IF_NEEDED UINT64_MAX

struct rehearsal {
    bool is_a_run; /* it read what a run without a warm-up would */
    struct pmu_counts counts;
    struct noise noise;
};

/* For a plan that has its passes. */
bool rehearsal_is_worth_counting(const struct context *lead, const struct workload *workload,
                                 uint64_t warm_ups, uint64_t repeats);

/* In place of workload_get_ready(). `rehearsal` starts out zeroed. Errors are reported. */
enum status rehearsal_count(struct context *lead, struct workload *workload,
                            struct rehearsal *rehearsal);

/* A body whose one run is that rehearsal. */
struct body rehearsal_body(struct rehearsal *rehearsal);

#endif
