#include "kernel/commands/counting.h"

#include "kernel/log/log.h"
#include "kernel/measure/measure.h"
#include "lib/libc.h"
#include "lib/string.h"

struct test {
    struct expectation expectation;
    size_t event;
    size_t region; /* if the expectation names one */
};

bool counting_read_options(struct counting *counting, struct problem *problem)
{
    struct stat_result *result = &counting->result;
    const struct word_list *expectations = &counting->expectations;
    const char *separator = result->separator;

    if (separator && (!*separator || strchr(separator, '\n') || strchr(separator, '"')))
        return problem_set(problem, "-x takes a separator such as , or \\t");
    if (separator && result->json)
        return problem_set(problem, "choose -x or -j, not both");
    if (separator && strcmp(separator, "\\t") == 0)
        result->separator = "\t";
    result->repeated = counting->repeats > 0;
    result->repeats = max_u64(counting->repeats, 1);
    if (!(counting->tests = SCRATCH_ARRAY(struct test, expectations->count)))
        return problem_set(problem, "not enough memory for the expectations");
    for (size_t i = 0; i < expectations->count; i++)
        if (!expectation_parse(expectations->words[i], &counting->tests[i].expectation, problem))
            return false;
    return true;
}

static bool same_event(const struct pmu_event *a, const struct pmu_event *b)
{
    return a->generic == b->generic && a->select == b->select && a->rings == b->rings &&
           a->extra_value == b->extra_value;
}

/* By the name in the list of events, or else by any name for the same thing. */
static enum status find_tested_event(struct test *test, const struct counting *counting,
                                     const struct pmu *pmu, const struct plan *plan)
{
    const char *name = test->expectation.event;
    struct plan named;

    for (test->event = 0; test->event < plan->count; test->event++)
        if (same_name(name, plan->names[test->event]))
            return STATUS_OK;
    enum status status =
        plan_parse(&named, &pmu->caps, &name, 1, job_default_rings(&counting->job));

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

static enum status get_ready(struct counting *counting, struct context *context,
                             struct rehearsal *rehearsal)
{
    struct job *job = &counting->job;
    struct workload *workload = &job->workload;
    enum status status = STATUS_OK;

    if (job->cpus.count == 1 &&
        rehearsal_is_worth_counting(context, workload, job->warmup, counting->result.repeats))
        status = rehearsal_count(context, workload, rehearsal);
    else if (!workload->runs)
        status = workload_get_ready(workload, &context->thread, NULL, NULL);
    for (size_t i = 0; i < counting->expectations.count && status == STATUS_OK; i++)
        if (*counting->tests[i].expectation.region)
            status = find_tested_region(&counting->tests[i], workload->regions);
    return status;
}

static enum status make_runs(struct counting *counting, struct context *context,
                             struct rehearsal *rehearsal, struct measurement *measurement)
{
    struct job *job = &counting->job;
    uint64_t warm_ups = job->warmup == WARM_UP_IF_NEEDED ? !rehearsal->is_a_run : job->warmup;

    if (rehearsal->is_a_run && counting->result.repeats == 1)
        return measure_rehearsed(context, &job->workload, rehearsal, measurement);
    return measure(context, &job->workload, warm_ups, counting->result.repeats, measurement);
}

/* CPUs are visited by node. A team's measurements come as a list, and are the only ones. */
static void add_in_order(struct stat_result *result, struct measurement *measurement)
{
    struct measurement **place = &result->cpus;

    while (*place && (*place)->cpu < measurement->cpu)
        place = &(*place)->next;
    if (*place)
        measurement->next = *place;
    *place = measurement;
}

static enum status count_on_cpu(void *command, struct context *context)
{
    struct counting *counting = command;
    bool is_first = !counting->result.cpus;
    struct rehearsal rehearsal = {0};
    struct measurement *measurement = SCRATCH_ARRAY(struct measurement, context->thread.team_size);
    enum status status =
        measurement ? job_plan(context, plan_passes) : log_out_of_memory("the counts");

    if (status == STATUS_OK && is_first &&
        !measure_has_room(&context->plan, counting->result.repeats, counting->job.cpus.count))
        status = log_out_of_memory("the readings");
    for (size_t i = 0; i < counting->expectations.count && is_first && status == STATUS_OK; i++)
        status = find_tested_event(&counting->tests[i], counting, &context->pmu, &context->plan);
    if (status == STATUS_OK)
        status = get_ready(counting, context, &rehearsal);
    if (status == STATUS_OK)
        status = make_runs(counting, context, &rehearsal, measurement);
    if (status != STATUS_OK)
        return status;
    FOR_EACH_CONTEXT (each, context)
        exactness_mark(&each->exactness, &measurement[each->thread.index]);
    if (is_first && !counting->job.warmup && measurement->passes > 1 &&
        context->pmu.caps.hypervisor)
        log_note("a hypervisor may not let the caches be emptied, so later passes may start warm");
    add_in_order(&counting->result, measurement);
    return STATUS_OK;
}

enum status counting_run(struct counting *counting)
{
    struct stat_result *result = &counting->result;
    struct job *job = &counting->job;

    job->step_gets_ready = true;

    enum status status = job_run(job, count_on_cpu, counting);

    if (!result->cpus)
        return status;
    result_choose_regions(result->cpus);
    result->is_named = job->name;
    result->per_cpu = job->per_cpu;
    result->together = job->together;
    result->step_name = job->workload.step_name;
    result->step_count = job->workload.step_count;
    if (result->cpus->next && result_total(&counting->total, result->cpus, job->together))
        result->total = &counting->total;
    return status;
}

static enum status judge_expectations(const struct counting *counting)
{
    enum status status = STATUS_OK;

    for (const struct test *test = counting->tests;
         test < counting->tests + counting->expectations.count; test++) {
        for (const struct measurement *each = counting->result.cpus; each; each = each->next) {
            const struct measurement *tested =
                *test->expectation.region ? &each->regions[test->region] : each;
            const struct count *count = &tested->counts[test->event];

            /* A region that other CPUs entered is theirs to answer for. */
            if (tested->region && !tested->has_rows && count_has_value(count))
                continue;
            bool holds = expectation_holds_for(&test->expectation, count);

            report_expectation(&counting->result, &test->expectation, each->cpu, count, holds);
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

enum status counting_judge(const struct counting *counting)
{
    enum status status = judge_counts(&counting->result);

    status = status_worse(status, judge_regions(&counting->result));
    return status_worse(status, judge_expectations(counting));
}
