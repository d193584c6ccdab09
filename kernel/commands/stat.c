#include "kernel/report/stat.h"

#include "kernel/commands/job.h"
#include "kernel/log/log.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"
#include "lib/libc.h"
#include "lib/string.h"

#define SEVEN_EVENTS                                                                               \
    "instructions,cycles,ref-cycles,cache-references,cache-misses,branches,branch-misses"

enum {
    OPTION_EXPECT = OPTION_FIRST_FREE,
};

static const struct option options[] = {
    JOB_OPTIONS,          {"repeat", 'r', true},           {"field-separator", 'x', true},
    {"json", 'j', false}, {"expect", OPTION_EXPECT, true}, {0},
};

struct test {
    struct expectation expectation;
    size_t event;
};

struct stat_command {
    struct job job;
    struct stat_result result;
    struct window window;
    struct test *tests;
    size_t test_count;
    struct measurement *last;
};

static bool read_option(void *context, const struct option *option, const char *value,
                        struct problem *problem)
{
    struct stat_command *stat = context;
    struct stat_result *result = &stat->result;

    switch (option->id) {
    case 'r':
        result->repeated = true;
        return option_count(option, value, 1, MAX_REPEATS, &result->repeats, problem);
    case 'x':
        if (!*value || strchr(value, '\n') || strchr(value, '"'))
            return problem_set(problem, "-x takes a separator such as , or \\t");
        result->separator = strcmp(value, "\\t") == 0 ? "\t" : value;
        break;
    case 'j':
        result->json = true;
        break;
    case OPTION_EXPECT:
        return expectation_parse(value, &stat->tests[stat->test_count++].expectation, problem);
    default:
        return job_option(&stat->job, option, value, problem);
    }
    return !result->json || !result->separator || problem_set(problem, "choose -x or -j, not both");
}

static bool same_event(const struct pmu_event *a, const struct pmu_event *b)
{
    return a->generic == b->generic && a->select == b->select && a->rings == b->rings &&
           a->extra_value == b->extra_value;
}

/* By the name in the list of events, or else by any name for the same thing. */
static enum status find_tested_event(struct test *test, const struct stat_command *stat,
                                     const struct pmu *pmu, const struct plan *plan)
{
    const char *name = test->expectation.event;
    struct plan named;

    for (test->event = 0; test->event < plan->count; test->event++)
        if (same_name(name, plan->names[test->event]))
            return STATUS_OK;
    enum status status = plan_parse(&named, &pmu->caps, &name, 1, job_default_rings(&stat->job));

    if (status != STATUS_OK)
        return status;
    for (test->event = 0; named.count == 1 && test->event < plan->count; test->event++)
        if (same_event(named.events, &plan->events[test->event]))
            return STATUS_OK;
    return log_error(STATUS_BAD_REQUEST,
                     "--expect names '%.100s', which is not counted: add it to -e", name);
}

static enum status count_on_cpu(void *context, struct pmu *pmu, struct plan *plan)
{
    struct stat_command *stat = context;
    struct measure_request request = {
        pmu, plan, &stat->job.workload, &stat->window, stat->job.warmup, stat->result.repeats};
    struct measurement *measurement = SCRATCH_ARRAY(struct measurement, 1);
    enum status status =
        measurement ? plan_passes(plan, &pmu->caps) : log_out_of_memory("the counts");

    for (size_t i = 0; i < stat->test_count && !stat->last && status == STATUS_OK; i++)
        status = find_tested_event(&stat->tests[i], stat, pmu, plan);
    if (status != STATUS_OK || (status = measure(&request, measurement)) != STATUS_OK)
        return status;
    if (stat->last)
        stat->last->next = measurement;
    else
        stat->result.cpus = measurement;
    stat->last = measurement;
    return STATUS_OK;
}

static enum status judge(const struct stat_command *stat)
{
    enum status status = STATUS_OK;

    for (const struct test *test = stat->tests; test < stat->tests + stat->test_count; test++) {
        for (const struct measurement *each = stat->result.cpus; each; each = each->next) {
            const struct count *count = &each->counts[test->event];
            bool holds = count_has_value(count) &&
                         expectation_holds(&test->expectation, statistics_mean(&count->value));

            report_expectation(&stat->result, &test->expectation, each->cpu, count, holds);
            if (!holds)
                status = STATUS_FAILED;
        }
    }
    return status;
}

static enum status run_stat(int argc, char **argv)
{
    struct stat_command stat = {.result.repeats = 1, .tests = SCRATCH_ARRAY(struct test, argc)};
    struct measurement total = {0};

    if (!stat.tests || !window_map(&stat.window, WINDOW_FRAME_SIZE))
        return log_out_of_memory("the measuring window");
    enum status status = job_read(&stat.job, argc, argv, options, read_option, &stat, SEVEN_EVENTS);

    if (status == STATUS_OK)
        status = job_run(&stat.job, count_on_cpu, &stat);
    if (!stat.result.cpus)
        return status;
    stat.result.title = stat.job.title;
    stat.result.per_cpu = stat.job.per_cpu;
    if (stat.result.cpus->next && measure_total(stat.result.cpus, &total))
        stat.result.total = &total;
    report_stat_records(&stat.result);
    report_stat_text(&stat.result);
    return status_worse(status, judge(&stat));
}

COMMAND(stat, run_stat);
