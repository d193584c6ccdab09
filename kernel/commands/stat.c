#include "kernel/report/stat.h"

#include "kernel/commands/job.h"
#include "kernel/measure/measure.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"
#include "lib/libc.h"
#include "lib/string.h"

#define SEVEN_EVENTS                                                                               \
    "instructions,cycles,ref-cycles,cache-references,cache-misses,branches,branch-misses"

struct test {
    struct expectation expectation;
    size_t event;
    size_t region; /* if the expectation names one */
};

struct stat_command {
    struct job job;
    uint64_t repeats; /* 0 without -r */
    struct word_list expectations;

    struct stat_result result;
    struct test *tests; /* one for each expectation */
    struct measurement *last;
};

#define OPTIONS struct stat_command
#include "kernel/commands/stat.def"

static bool read_layout(struct stat_command *stat, struct problem *problem)
{
    struct stat_result *result = &stat->result;
    const char *separator = result->separator;

    if (separator && (!*separator || strchr(separator, '\n') || strchr(separator, '"')))
        return problem_set(problem, "-x takes a separator such as , or \\t");
    if (separator && strcmp(separator, "\\t") == 0)
        result->separator = "\t";
    result->repeated = stat->repeats > 0;
    result->repeats = max_u64(stat->repeats, 1);
    return !result->json || !separator || problem_set(problem, "choose -x or -j, not both");
}

static enum status read_command(struct stat_command *stat, int argc, char **argv)
{
    struct problem problem;
    int first = options_parse(&stat_usage, argc, argv, stat, &problem);

    if (first < 0 || !read_layout(stat, &problem))
        return log_bad_request(&problem);
    stat->tests = SCRATCH_ARRAY(struct test, stat->expectations.count);
    if (!stat->tests)
        return log_out_of_memory("the expectations");
    for (size_t i = 0; i < stat->expectations.count; i++)
        if (!expectation_parse(stat->expectations.words[i], &stat->tests[i].expectation, &problem))
            return log_bad_request(&problem);
    return job_load(&stat->job, argc - first, argv + first);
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

static enum status find_tested_region(struct test *test, const struct regions *regions)
{
    struct suggestion near = {.word = test->expectation.region};
    struct problem problem;

    for (test->region = 0; test->region < regions->count; test->region++) {
        if (strcmp(regions->list[test->region].name, near.word) == 0)
            return STATUS_OK;
        suggestion_offer(&near, regions->list[test->region].name);
    }
    problem_unknown(&problem, "region", &near,
                    "--expect takes a marker's name or that of a --function");
    return log_bad_request(&problem);
}

static enum status find_tested(struct test *test, const struct stat_command *stat,
                               const struct context *context)
{
    enum status status = find_tested_event(test, stat, &context->pmu, &context->plan);

    return status == STATUS_OK && *test->expectation.region
               ? find_tested_region(test, stat->job.workload.regions)
               : status;
}

static enum status count_on_cpu(void *command, struct context *context)
{
    struct stat_command *stat = command;
    struct measurement *measurement = SCRATCH_ARRAY(struct measurement, context->thread.team_size);
    enum status status =
        measurement ? job_plan(context, plan_passes) : log_out_of_memory("the counts");

    if (status == STATUS_OK && !stat->last &&
        !measure_has_room(&context->plan, stat->result.repeats, stat->job.cpus.count))
        status = log_out_of_memory("the readings");
    for (size_t i = 0; i < stat->expectations.count && !stat->last && status == STATUS_OK; i++)
        status = find_tested(&stat->tests[i], stat, context);
    if (status == STATUS_OK)
        status = measure(context, &stat->job.workload, stat->job.warmup, stat->result.repeats,
                         measurement);
    if (status != STATUS_OK)
        return status;
    FOR_EACH_CONTEXT (each, context)
        exactness_mark(&each->exactness, &measurement[each->thread.index]);
    if (!stat->last && !stat->job.warmup && measurement->passes > 1 && context->pmu.caps.hypervisor)
        log_note("a hypervisor may not let the caches be emptied, so later passes may start warm");
    if (stat->last)
        stat->last->next = measurement;
    else
        stat->result.cpus = measurement;
    stat->last = measurement;
    return STATUS_OK;
}

static enum status judge_expectations(const struct stat_command *stat)
{
    enum status status = STATUS_OK;

    for (const struct test *test = stat->tests; test < stat->tests + stat->expectations.count;
         test++) {
        for (const struct measurement *each = stat->result.cpus; each; each = each->next) {
            const struct measurement *tested =
                *test->expectation.region ? &each->regions[test->region] : each;
            const struct count *count = &tested->counts[test->event];

            /* A region that other CPUs entered is theirs to answer for. */
            if (tested->region && !tested->has_rows && count_has_value(count))
                continue;
            bool holds = expectation_holds_for(&test->expectation, count);

            report_expectation(&stat->result, &test->expectation, each->cpu, count, holds);
            if (!holds)
                status = STATUS_FAILED;
        }
    }
    return status;
}

static enum status judge_counts(const struct stat_result *result)
{
    struct outcome outcome = {0};

    for (const struct measurement *each = result->cpus; each; each = each->next)
        for (const struct count *count = each->counts; count < each->counts + each->count; count++)
            outcome_add(&outcome, count->name, count_has_value(count), count_is_refused(count),
                        count->note);
    return outcome_status(&outcome);
}

/* Every CPU has the same cause for a refusal. */
static enum status judge_regions(const struct stat_result *result)
{
    enum status status = STATUS_OK;

    for (size_t i = 0; i < result->cpus->region_count; i++) {
        const struct measurement *region = &result->cpus->regions[i];
        const struct count *count = region->counts, *end = count + region->count;

        while (count < end && !count_is_refused(count))
            count++;
        if (count < end)
            status = log_error(STATUS_FAILED, "the region '%s' is refused: %s",
                               region->region->name, count->note);
        else if (region->has_rows && !region->calls &&
                 !(result->total && result->total->regions[i].calls))
            log_note(
                "the function '%s' was never called; it may have been inlined where it is used",
                region->region->name);
    }
    return status;
}

static enum status run_stat(int argc, char **argv)
{
    struct stat_command stat = {.job = {.warmup = DEFAULT_WARMUP, .default_events = SEVEN_EVENTS}};
    struct measurement total = {0};
    enum status status = read_command(&stat, argc, argv);

    if (status != STATUS_OK)
        return status;
    report_stat_layout(&stat.result);
    status = job_run(&stat.job, count_on_cpu, &stat);
    if (!stat.result.cpus)
        return status;
    result_choose_regions(stat.result.cpus);
    stat.result.title = stat.job.title;
    stat.result.per_cpu = stat.job.per_cpu;
    stat.result.together = stat.job.together;
    stat.result.step_name = stat.job.workload.step_name;
    stat.result.step_count = stat.job.workload.step_count;
    if (stat.result.cpus->next && result_total(&total, stat.result.cpus, stat.job.together))
        stat.result.total = &total;
    report_stat_records(&stat.result);
    report_stat_text(&stat.result);
    status = status_worse(status, judge_counts(&stat.result));
    status = status_worse(status, judge_regions(&stat.result));
    return status_worse(status, judge_expectations(&stat));
}

COMMAND(stat, run_stat);
