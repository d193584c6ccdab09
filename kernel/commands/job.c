#include "kernel/commands/job.h"

#include "arch/smp.h"
#include "kernel/log/log.h"
#include "kernel/measure/counters.h"
#include "kernel/report/info.h"
#include "kernel/request/limits.h"
#include "kernel/workload/watchdog.h"
#include "lib/format.h"

static bool choose_cpus(struct job *job, const char *list, struct problem *problem)
{
    job->per_cpu = true;
    if (list && !cpu_set_parse(&job->cpus, list, smp_cpu_count(), problem))
        return false;
    for (unsigned cpu = 0; cpu < smp_cpu_count(); cpu++) {
        if (!list && smp_is_online(cpu))
            cpu_set_add(&job->cpus, cpu);
        if (cpu_set_has(&job->cpus, cpu) && !smp_is_online(cpu))
            return problem_set(problem, "CPU %u was not started, so it cannot measure", cpu);
    }
    return true;
}

bool job_option(struct job *job, const struct option *option, const char *value,
                struct problem *problem)
{
    switch (option->id) {
    case 'e':
        job->event_lists[job->list_count++] = value;
        return true;
    case 'C':
    case 'a':
        return choose_cpus(job, value, problem);
    case OPTION_WARMUP:
        return option_count(option, value, 0, MAX_REPEATS, &job->warmup, problem);
    case OPTION_LIMIT:
        return watchdog_parse_limit(value, &job->limit_us, problem);
    default:
        job->take_counters = true;
        return true;
    }
}

enum status job_read(struct job *job, int argc, char **argv, const struct option *options,
                     option_handler *handle, void *context, const char *default_events)
{
    struct problem problem;

    job->warmup = 1;
    job->event_lists = SCRATCH_ARRAY(const char *, argc);
    if (!job->event_lists)
        return log_out_of_memory("the events");
    int first = options_parse(argc, argv, options, handle, context, &problem);

    if (first < 0)
        return log_bad_request(&problem);
    if (!job->list_count)
        job->event_lists[job->list_count++] = default_events;
    if (!job->per_cpu)
        cpu_set_add(&job->cpus, 0);
    enum status status = workload_load(&job->workload, argc - first, argv + first);

    if (status == STATUS_OK)
        format(job->title, sizeof(job->title), "%s", job->workload.name);
    for (int i = first + 1; i < argc; i++)
        format_append(job->title, sizeof(job->title), " %s", argv[i]);
    return status;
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
    visit->status =
        plan_parse(&plan, &pmu.caps, job->event_lists, job->list_count, job_default_rings(job));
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

    for (unsigned cpu = 0; cpu < smp_cpu_count(); cpu++) {
        if (!cpu_set_has(&job->cpus, cpu))
            continue;
        smp_call(cpu, visit_cpu, &visit);
        status = status_worse(status, visit.status);
        if (status != STATUS_OK && status != STATUS_UNAVAILABLE)
            break;
    }
    return status_worse(status, job->workload.verdict);
}
