/* What `stat` and `compare` have in common: counting one workload on the chosen CPUs. */
#ifndef KERNEL_COMMANDS_COUNTING_H
#define KERNEL_COMMANDS_COUNTING_H

#include "kernel/commands/expecting.h"
#include "kernel/commands/job.h"
#include "kernel/metric/metrics.h"
#include "kernel/report/stat.h"

struct counting {
    /* From the options, as is the layout in `result`. */
    struct job job;
    uint64_t repeats; /* 0 without -r */
    struct tests tests;
    struct metric_options metrics;

    struct stat_result result;
    struct measurement total;
};

/* Checks and completes the layout, and reads the expectations. */
bool counting_read_options(struct counting *counting, struct problem *problem);

/* The job is loaded. Errors are reported, and there is a result if it has `cpus`. */
enum status counting_run(struct counting *counting);

/* Reports refused readings, and each expectation. */
enum status counting_judge(const struct counting *counting);

#endif
