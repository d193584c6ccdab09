#include "kernel/report/bench.h"

#include "kernel/bench/events.h"
#include "kernel/commands/bench_options.h"
#include "kernel/commands/job.h"
#include "kernel/commands/sweeping.h"
#include "kernel/log/benchmark.h"
#include "kernel/request/aliases.h"
#include "kernel/request/command.h"
#include "lib/string.h"

struct bench_command {
    struct bench_options options;
    struct bench_events events;
    struct harness harness;
    struct job job;
    struct bench_result result;
};

static enum status bench_on_cpu(void *command, struct context *context)
{
    struct bench_command *bench = command;
    const struct pmu_caps *caps = &context->pmu.caps;
    enum status status = bench_events_append(&bench->events, caps, &context->plan);

    if (status != STATUS_OK || (status = plan_passes(&context->plan, caps)) != STATUS_OK)
        return status;
    return bench_run(context, &bench->harness, &bench->events, &bench->result);
}

static enum status judge_counts(const struct bench_result *result)
{
    struct outcome outcome = {0};

    for (const struct bench_count *count = result->counts; count < result->counts + result->count;
         count++)
        outcome_add(&outcome, count->label, pmu_is_placed(&count->placement), count->is_refused,
                    count->placement.note);
    return outcome_status(&outcome);
}

/* A result is called after its snippet, or else after the code that runs last before that. */
static void name_files(struct bench_options *options)
{
    struct alias alias;

    for (const char **file = options->code_files; file < options->code_files + BENCH_PARTS;
         file++) {
        if (*file)
            benchmark_set_name(after_last(*file, "/"), 0, NULL);
        if (*file && alias_find(*file, &alias))
            *file = alias.target;
    }
}

static enum status bench_at_point(int argc, char **argv, struct table *table)
{
    struct bench_command bench = {0};
    struct problem problem;

    if (!bench_options_parse(argc, argv, &bench.options, &problem) ||
        !cpu_require(bench.options.cpu, &problem))
        return log_bad_request(&problem);
    name_files(&bench.options);
    bench.job = (struct job){.limit = bench.options.limit,
                             .name = bench.options.name,
                             .conditions = bench.options.conditions,
                             .take_counters = bench.options.take_counters};
    cpu_set_add(&bench.job.cpus, bench.options.cpu);

    enum status status = job_open(&bench.job);

    if (status == STATUS_OK)
        status = bench_events_read(&bench.events, &bench.options);
    if (status != STATUS_OK || (status = harness_open(&bench.harness, &bench.options)) != STATUS_OK)
        return status;
    bench.job.event_lists = bench.events.lists;
    bench.job.body_size = bench.harness.body_size;
    status = job_run(&bench.job, bench_on_cpu, &bench);
    if (status != STATUS_OK)
        return status;
    report_bench(&bench.result, table);
    return status_worse(judge_counts(&bench.result),
                        bench.events.bad_lines ? STATUS_BAD_REQUEST : STATUS_OK);
}

static enum status run_bench(int argc, char **argv)
{
    return sweeping_run(&(struct sweepable){&bench_usage, bench_at_point, false}, argc, argv);
}

COMMAND(bench, run_bench);
