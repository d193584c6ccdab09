/* What `stat`, `compare`, `record` and `bench` have in common: events to count on chosen CPUs. */
#ifndef KERNEL_COMMANDS_JOB_H
#define KERNEL_COMMANDS_JOB_H

#include "kernel/commands/outcome.h"
#include "kernel/machine/cpu_set.h"
#include "kernel/measure/context.h"
#include "kernel/request/usage.h"
#include "kernel/workload/workload.h"

struct job {
    /* From the options. */
    struct word_list event_lists, cpu_lists;
    bool all_cpus, together, take_counters;
    uint64_t warmup;
    const char *limit, *name;
    struct workload_options program;
    struct condition_options conditions;

    const char *default_events;
    bool has_no_default_events;
    bool step_gets_ready; /* it calls workload_get_ready() itself */
    struct cpu_set cpus;
    bool per_cpu; /* -C or -a was given */
    uint64_t limit_us;
    unsigned memory_node; /* that of --memory-node, or NO_NODE */
    int argc;             /* the workload's words */
    char **argv;
    struct memory_range stack; /* for each CPU that leads, as those take turns */
    uint64_t body_size;        /* of the code that goes into each CPU's window, beyond a call */
    struct workload workload;
};

/* Reads the name, the CPUs, the node and the limit that the options gave, and maps the stack. The
 * CPU defaults to 0. Errors are reported. */
enum status job_open(struct job *job);

/* Names the benchmark after the operands, calls job_open(), and loads their workload. */
enum status job_load(struct job *job, int argc, char **argv);

/* As a shell would take them, in scratch memory. */
const char *job_workload_words(const struct job *job);

/* Where the memory that this CPU measures comes from. */
unsigned job_node_for(const struct job *job, unsigned cpu);

static inline unsigned job_default_rings(const struct job *job)
{
    return job->workload.user_mode ? PMU_RING_USER : PMU_RING_ALL;
}

/* The context's plan has no passes yet. */
typedef enum status job_step(void *command, struct context *context);

/* Runs `step` on each chosen CPU in turn, in a new context, with the others parked. A CPU with no
 * usable PMU is passed over; any other error ends the job. With --together the first CPU alone runs
 * `step`, and leads the others. The CPUs of one node come together, and the workload is loaded
 * again for each node. */
enum status job_run(struct job *job, job_step *step, void *command);

/* Has `plan` fill in the passes of each of a team. Errors are reported. */
enum status job_plan(struct context *lead,
                     enum status (*plan)(struct plan *plan, const struct pmu_caps *caps));

#endif
