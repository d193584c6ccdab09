#include "kernel/commands/expecting.h"

#include "kernel/log/log.h"
#include "kernel/report/metrics.h"
#include "lib/libc.h"
#include "lib/string.h"

#define BILLIONTHS_PER_MICRO 1000

struct test {
    struct expectation expectation;
    bool is_of_metric;
    size_t event;
    size_t region; /* if the expectation names one */
};

bool tests_parse(struct tests *tests, struct problem *problem)
{
    if (!(tests->list = SCRATCH_ARRAY(struct test, tests->texts.count)))
        return problem_set(problem, "not enough memory for the expectations");
    for (size_t i = 0; i < tests->texts.count; i++)
        if (!expectation_parse(tests->texts.words[i], &tests->list[i].expectation, problem))
            return false;
    return true;
}

static bool same_side(const struct side_event *a, const struct side_event *b)
{
    return a->kind == b->kind && (a->kind == SIDE_L3 || a->index == b->index);
}

/* By the name in the list of events, or else by any name for the same thing. */
static enum status find_event(struct test *test, const struct context *context)
{
    const struct plan *plan = &context->plan;
    const char *name = test->expectation.event;
    struct plan named;

    for (test->event = 0; test->event < plan->asked_count; test->event++)
        if (same_name(name, plan->names[test->event]))
            return STATUS_OK;
    if (metrics_know(&context->pmu.caps, name))
        return log_error(STATUS_BAD_REQUEST,
                         "--expect names '%.100s', which is not worked out: add it to -M", name);
    enum status status = plan_parse(&named, &context->pmu.caps, &name, 1, plan->default_rings);

    if (status != STATUS_OK)
        return status;
    for (test->event = 0; named.count == 1 && test->event < plan->asked_count; test->event++)
        if (same_event(named.events, &plan->events[test->event]) &&
            same_side(named.sides, &plan->sides[test->event]))
            return STATUS_OK;
    return log_error(STATUS_BAD_REQUEST,
                     "--expect names '%.100s', which is not counted: add it to -e", name);
}

enum status tests_find_events(struct tests *tests, const struct context *context,
                              const struct metric_set *metrics)
{
    for (struct test *test = tests->list; test < tests->list + tests->texts.count; test++) {
        test->is_of_metric = metrics && metric_set_has(metrics, test->expectation.event);

        enum status status = test->is_of_metric ? STATUS_OK : find_event(test, context);

        if (status != STATUS_OK)
            return status;
        if (!test->is_of_metric && !test->expectation.is_count &&
            context->plan.sides[test->event].kind != SIDE_ENERGY)
            return log_error(STATUS_BAD_REQUEST,
                             "cannot read the expectation '%.100s': a count is a whole number",
                             test->expectation.text);
    }
    return STATUS_OK;
}

static enum status find_region(struct test *test, const struct regions *regions)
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

enum status tests_find_regions(struct tests *tests, const struct regions *regions)
{
    enum status status = STATUS_OK;

    for (size_t i = 0; i < tests->texts.count && status == STATUS_OK; i++)
        if (*tests->list[i].expectation.region)
            status = find_region(&tests->list[i], regions);
    return status;
}

static struct observation observe_real(const struct expectation *expectation, const char *name,
                                       __int128 billionths)
{
    struct observation seen = {name, true, expectation_holds_for_real(expectation, billionths),
                               .number = billionths_text(billionths)};

    format(seen.text, sizeof(seen.text), "%s", seen.number.text);
    return seen;
}

static struct observation observe_metric(const struct expectation *expectation,
                                         const struct measurement *tested)
{
    for (size_t i = 0; i < tested->value_count; i++) {
        const struct metric_value *value = &tested->values[i];

        if (same_name(value->name, expectation->event) && metric_has_value(value))
            return observe_real(expectation, value->name, value->billionths);
    }
    return (struct observation){.name = expectation->event};
}

static struct observation observe_count(const struct expectation *expectation,
                                        const struct count *count)
{
    struct observation seen = {count->name, count_has_value(count),
                               .holds = expectation_holds_for(expectation, count)};
    uint64_t mean = seen.has_value ? statistics_mean(&count->value) : 0;

    if (seen.has_value && count->is_in_microjoules)
        return observe_real(expectation, count->name, (__int128)mean * BILLIONTHS_PER_MICRO);
    seen.number = format_ratio(mean, 1, 0);
    format(seen.text, sizeof(seen.text), "%'lu", mean);
    if (count->value.min != count->value.max)
        format_append(seen.text, sizeof(seen.text), " (from %'lu to %'lu)", count->value.min,
                      count->value.max);
    return seen;
}

static bool is_read_elsewhere(const struct test *test, const struct measurement *tested)
{
    for (size_t i = 0; test->is_of_metric && i < tested->value_count; i++)
        if (same_name(tested->values[i].name, test->expectation.event))
            return tested->values[i].is_elsewhere;
    return !test->is_of_metric && tested->counts[test->event].note == side_is_read_elsewhere;
}

enum status tests_judge(const struct tests *tests, const struct stat_result *result)
{
    enum status status = STATUS_OK;

    for (const struct test *test = tests->list; test < tests->list + tests->texts.count; test++) {
        for (const struct measurement *each = result->cpus; each; each = each->next) {
            const struct measurement *tested =
                *test->expectation.region ? &each->regions[test->region] : each;
            struct observation seen =
                test->is_of_metric
                    ? observe_metric(&test->expectation, tested)
                    : observe_count(&test->expectation, &tested->counts[test->event]);

            /* A region that other CPUs entered is theirs to answer for. */
            if (tested->region && !tested->has_rows &&
                (!tested->count || count_has_value(tested->counts)))
                continue;
            if (is_read_elsewhere(test, tested))
                continue;
            report_expectation(result, &test->expectation, each->cpu, &seen);
            if (!seen.holds)
                status = STATUS_FAILED;
        }
    }
    return status;
}
