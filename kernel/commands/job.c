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

    if (!cpu_set_choose(&job->cpus, job->cpu_lists.words, job->cpu_lists.count, &problem) ||
        (job->limit && !read_limit(job->limit, &job->limit_us, &problem)))
        return log_bad_request(&problem);
    job->per_cpu = job->all_cpus || job->cpu_lists.count;
    if (job->all_cpus)
        cpu_set_add_online(&job->cpus);
    return STATUS_OK;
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
    void *context;
    enum status status;
};

static void visit_cpu(void *argument)
{
    struct visit *visit = argument;
    struct job *job = visit->job;
    struct pmu pmu;
    struct plan plan;

    counters_open(&pmu, job->take_counters);
    report_pmu_if_new(&pmu);
    visit->status = plan_parse(&plan, &pmu.caps, job->event_lists.words, job->event_lists.count,
                               job_default_rings(job));
    if (visit->status == STATUS_OK)
        visit->status = counters_require(&pmu);
    if (visit->status == STATUS_OK) {
        job->workload.limit_us = watchdog_prepare(job->limit_us);
        visit->status = visit->step(visit->context, &pmu, &plan);
    }
    counters_close(&pmu);
}

enum status job_run(struct job *job, job_step *step, void *context)
{
    struct visit visit = {job, step, context, STATUS_OK};
    enum status status = STATUS_OK;

    FOR_EACH_CPU (cpu, &job->cpus) {
        smp_call(cpu, visit_cpu, &visit);
        status = status_worse(status, visit.status);
        if (status != STATUS_OK && status != STATUS_UNAVAILABLE)
            break;
    }
    return status_worse(status, job->workload.verdict);
}
