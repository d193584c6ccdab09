/* What `stat` and `record` have in common: events, CPUs and a workload. */
#ifndef KERNEL_COMMANDS_JOB_H
#define KERNEL_COMMANDS_JOB_H

#include "kernel/machine/cpu_set.h"
#include "kernel/measure/plan.h"
#include "kernel/request/options.h"
#include "kernel/workload/workload.h"

enum job_option {
    OPTION_WARMUP = OPTION_LONG_ONLY,
    OPTION_LIMIT,
    OPTION_TAKE_COUNTERS,
    OPTION_FIRST_FREE,
};

/* Rows for a command's table of options; its handler passes them on to job_option(). */
#define JOB_OPTIONS                                                                                \
    {"event", 'e', true}, {"cpu", 'C', true}, {"all-cpus", 'a', false},                            \
        {"warmup", OPTION_WARMUP, true}, {"limit", OPTION_LIMIT, true},                            \
    {                                                                                              \
        "take-counters", OPTION_TAKE_COUNTERS, false                                               \
    }

struct job {
    const char **event_lists;
    size_t list_count;
    struct cpu_set cpus;
    bool per_cpu; /* -C or -a was given */
    uint64_t warmup, limit_us;
    bool take_counters;
    char title[160]; /* the workload and its arguments */
    struct workload workload;
};

bool job_option(struct job *job, const struct option *option, const char *value,
                struct problem *problem);

/* Reads a whole command line and loads the workload. `job` starts out zeroed. Errors are reported.
 */
enum status job_read(struct job *job, int argc, char **argv, const struct option *options,
                     option_handler *handle, void *context, const char *default_events);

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
