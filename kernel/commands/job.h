/* What `stat`, `record` and `bench` have in common: events to count on chosen CPUs. */
#ifndef KERNEL_COMMANDS_JOB_H
#define KERNEL_COMMANDS_JOB_H

#include "kernel/machine/cpu_set.h"
#include "kernel/measure/plan.h"
#include "kernel/request/usage.h"
#include "kernel/workload/workload.h"

#define DEFAULT_WARMUP 1

struct job {
    /* From the options. */
    struct word_list event_lists, cpu_lists;
    bool all_cpus, take_counters;
    uint64_t warmup;
    const char *limit;

    const char *default_events;
    struct cpu_set cpus;
    bool per_cpu; /* -C or -a was given */
    uint64_t limit_us;
    char title[160]; /* the workload and its arguments */
    struct workload workload;
};

/* Reads the CPUs and the limit that the options gave. Errors are reported. */
enum status job_open(struct job *job);

/* job_open(), then loads the workload that the operands name, and defaults to CPU 0. */
enum status job_load(struct job *job, int argc, char **argv);

static inline unsigned job_default_rings(const struct job *job)
{
    return job->workload.user_mode ? PMU_RING_USER : PMU_RING_ALL;
}

/* `plan` holds the events as this CPU understands them, and no passes yet. */
typedef enum status job_step(void *context, struct pmu *pmu, struct plan *plan);

/* Runs `step` on each chosen CPU in turn, with its PMU open and the others parked. A CPU with no
 * usable PMU is passed over; any other error ends the job. */
enum status job_run(struct job *job, job_step *step, void *context);

#endif
