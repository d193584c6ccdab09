/* A body for the runner that is one call, on every CPU of a team. */
#ifndef KERNEL_MEASURE_COUNTED_CALL_H
#define KERNEL_MEASURE_COUNTED_CALL_H

#include "kernel/measure/runner.h"
#include "kernel/measure/window.h"
#include "kernel/workload/workload.h"

struct counted_call {
    struct window *window; /* the lead's */
    uint64_t entry;
    struct workload *workload; /* NULL for code of the image's own, which each CPU runs in turn */
    size_t regions;            /* of each CPU, in the team's order, in the body's */

    /* Unless NULL, the runner whose runs add to each teammate's noise. */
    const struct runner *runner;
    struct noise *teammates_noise; /* by index */

    /* Of the run that is under way. */
    struct noise *noise;
    struct pmu_counts *counts;
    enum status status;
};

/* The passes that it is given must be among those of the lead's window's `passes`. */
struct body counted_call_body(struct counted_call *counted);

#endif
