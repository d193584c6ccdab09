#include "kernel/report/bench.h"

#include "kernel/bench/events.h"
#include "kernel/commands/job.h"
#include "kernel/log/log.h"
#include "kernel/request/command.h"
#include "kernel/workload/watchdog.h"
#include "lib/format.h"

struct bench_command {
    struct bench_options options;
    struct bench_events events;
    struct harness harness;
    struct job job;
    struct bench_result result;
};

static bool read_options(struct bench_command *bench, int argc, char **argv,
                         struct problem *problem)
{
    static const struct option cpu_option = {"cpu", 'C', true};
    struct bench_options *options = &bench->options;
    char cpu[24];

    if (!bench_options_parse(argc, argv, options, problem))
        return false;
    if (options->limit && !watchdog_parse_limit(options->limit, &bench->job.limit_us, problem))
        return false;
    bench->job.take_counters = options->take_counters;
    return job_option(&bench->job, &cpu_option, format(cpu, sizeof(cpu), "%lu", options->cpu),
                      problem);
}

static enum status bench_on_cpu(void *context, struct pmu *pmu, struct plan *plan)
{
    struct bench_command *bench = context;
    enum status status = bench_events_append(&bench->events, &pmu->caps, plan);

    if (status != STATUS_OK || (status = plan_passes(plan, &pmu->caps)) != STATUS_OK)
        return status;
    return bench_run(&bench->harness, pmu, &bench->events, plan, bench->job.workload.limit_us,
                     &bench->result);
}

static enum status run_bench(int argc, char **argv)
{
    struct bench_command bench = {
        .options.configs.words = SCRATCH_ARRAY(const char *, argc),
        .options.event_lists.words = SCRATCH_ARRAY(const char *, argc),
    };
    struct problem problem;

    if (!bench.options.configs.words || !bench.options.event_lists.words)
        return log_out_of_memory("the options");
    if (!read_options(&bench, argc, argv, &problem))
        return log_bad_request(&problem);
    enum status status = bench_events_read(&bench.events, &bench.options);

    if (status != STATUS_OK || (status = harness_open(&bench.harness, &bench.options)) != STATUS_OK)
        return status;
    bench.job.event_lists = bench.events.lists.words;
    bench.job.list_count = bench.events.lists.count;
    status = job_run(&bench.job, bench_on_cpu, &bench);
    if (status == STATUS_OK)
        report_bench(&bench.result);
    return status;
}

COMMAND(bench, run_bench);
