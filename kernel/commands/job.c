#include "kernel/commands/job.h"

#include "arch/smp.h"
#include "kernel/log/log.h"
#include "kernel/measure/counters.h"
#include "kernel/report/info.h"
#include "kernel/request/limits.h"
#include "kernel/workload/watchdog.h"
#include "lib/format.h"
#include "lib/number.h"

static bool read_limit(const char *value, uint64_t *microseconds, struct problem *problem)
{
    const char *end = scan_millionths(value, microseconds);

    if (end && !*end && *microseconds && *microseconds <= MAX_LIMIT_SECONDS * UINT64_C(1000000))
        return true;
    return problem_set(problem, "--limit takes seconds, more than 0 and at most %'d, not '%.60s'",
                       MAX_LIMIT_SECONDS, value);
}

enum status job_open(struct job *job)
{
    struct problem problem;

    if (!cpu_set_choose(&job->cpus, job->cpu_lists.words, job->cpu_lists.count, job->all_cpus,
                        &problem) ||
        (job->limit && !read_limit(job->limit, &job->limit_us, &problem)))
        return log_bad_request(&problem);
    job->per_cpu = job->all_cpus || job->cpu_lists.count;
    return thread_map_stack(&job->stack) ? STATUS_OK : log_out_of_memory("the workload's stack");
}

enum status job_load(struct job *job, int argc, char **argv)
{
    enum status status = job_open(job);

    if (status != STATUS_OK || (status = workload_load(&job->workload, argc, argv)) != STATUS_OK)
        return status;
    if (!job->per_cpu)
        cpu_set_add(&job->cpus, 0);
    if (!job->event_lists.count)
        job->event_lists = (struct word_list){&job->default_events, 1};
    format(job->title, sizeof(job->title), "%s", job->workload.name);
    for (int i = 1; i < argc; i++)
        format_append(job->title, sizeof(job->title), " %s", argv[i]);
    return STATUS_OK;
}

struct visit {
    struct job *job;
    job_step *step;
    void *command;
    enum status status;
};

static enum status open_context(struct context *context, const struct job *job)
{
    enum status status = plan_parse(&context->plan, &context->pmu.caps, job->event_lists.words,
                                    job->event_lists.count, job_default_rings(job));

    if (status != STATUS_OK || (status = counters_require(&context->pmu)) != STATUS_OK)
        return status;
    context->thread.stack = job->stack;
    context->thread.limit_us = watchdog_prepare(job->limit_us);
    if (!window_create(&context->window, &context->pmu, &context->thread, job->body_size))
        return log_out_of_memory(job->body_size ? "the unrolled code" : "the measuring window");
    return STATUS_OK;
}

static void visit_cpu(void *argument)
{
    struct visit *visit = argument;
    struct context context = {.cpu = cpu_current()->index};

    counters_open(&context.pmu, visit->job->take_counters);
    report_pmu_if_new(&context.pmu);
    visit->status = open_context(&context, visit->job);
    if (visit->status == STATUS_OK)
        visit->status = visit->step(visit->command, &context);
    counters_close(&context.pmu);
}

enum status job_run(struct job *job, job_step *step, void *command)
{
    struct visit visit = {job, step, command, STATUS_OK};
    enum status status = STATUS_OK;

    FOR_EACH_CPU (cpu, &job->cpus) {
        smp_call(cpu, visit_cpu, &visit);
        status = status_worse(status, visit.status);
        if (status != STATUS_OK && status != STATUS_UNAVAILABLE)
            break;
    }
    return status_worse(status, job->workload.verdict);
}
