#include "kernel/commands/counting.h"

#include "arch/smp.h"
#include "kernel/log/log.h"
#include "kernel/measure/measure.h"
#include "lib/libc.h"
#include "lib/string.h"

bool counting_read_options(struct counting *counting, struct problem *problem)
{
    struct stat_result *result = &counting->result;
    const char *separator = result->separator;

    if (separator && (!*separator || strchr(separator, '\n') || strchr(separator, '"')))
        return problem_set(problem, "-x takes a separator such as , or \\t");
    if (separator && result->json)
        return problem_set(problem, "choose -x or -j, not both");
    if (separator && strcmp(separator, "\\t") == 0)
        result->separator = "\t";
    result->repeated = counting->repeats > 0;
    result->repeats = max_u64(counting->repeats, 1);
    counting->job.has_no_default_events = metrics_are_chosen(&counting->metrics);
    result->hides_events_of_metrics = (counting->metrics.topdown || counting->metrics.level) &&
                                      !counting->metrics.names.count && !counting->metrics.detail;
    return tests_parse(&counting->tests, problem);
}

static bool has_metrics(const struct counting *counting)
{
    return metrics_are_chosen(&counting->metrics) || counting->metrics.detail;
}

struct metrics_visit {
    const struct counting *counting;
    struct context *context;
    struct measurement *measurement;
    bool shares_core;
    struct problem *problem;
};

static void plan_metrics_on_cpu(void *argument)
{
    const struct metrics_visit *visit = argument;
    const struct counting *counting = visit->counting;
    bool is_first = !counting->result.cpus && !visit->context->thread.index;

    visit->measurement->metrics = metrics_plan(&counting->metrics, visit->context,
                                               workload_has_regions(&counting->job.workload),
                                               visit->shares_core, is_first, visit->problem);
}

static void place_sides(void *argument)
{
    const struct metrics_visit *visit = argument;
    const struct job *job = &visit->counting->job;

    sides_place(&visit->context->plan, &visit->context->pmu, job->together ? &job->cpus : NULL);
}

/* The workload is made ready first, since its regions change the events. */
static enum status plan_metrics(struct counting *counting, struct context *lead,
                                struct measurement *measurements)
{
    struct job *job = &counting->job;
    enum status status = job->workload.is_ready
                             ? STATUS_OK
                             : workload_get_ready(&job->workload, &lead->thread, NULL, NULL);
    bool shares_core =
        job->together && smp_sibling() >= 0 && cpu_set_has(&job->cpus, smp_sibling());
    struct problem problem;

    FOR_EACH_CONTEXT (context, lead) {
        struct metrics_visit visit = {counting, context, &measurements[context->thread.index],
                                      shares_core, &problem};

        if (status == STATUS_OK)
            smp_call(context->cpu, plan_metrics_on_cpu, &visit);
        if (status == STATUS_OK && !visit.measurement->metrics)
            status = log_bad_request(&problem);
    }
    return status;
}

static enum status make_plans(struct counting *counting, struct context *lead,
                              struct measurement *measurements)
{
    enum status status =
        has_metrics(counting) ? plan_metrics(counting, lead, measurements) : STATUS_OK;

    if (status != STATUS_OK || (status = job_plan(lead, sides_plan_passes)) != STATUS_OK)
        return status;
    FOR_EACH_CONTEXT (context, lead)
        smp_call(context->cpu, place_sides, &(struct metrics_visit){counting, .context = context});
    if (!counting->result.cpus &&
        !measure_has_room(&lead->plan, counting->result.repeats, counting->job.cpus.count))
        return log_out_of_memory("the readings");
    return STATUS_OK;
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
    else if (!workload->is_ready)
        status = workload_get_ready(workload, &context->thread, NULL, NULL);
    return status == STATUS_OK ? tests_find_regions(&counting->tests, workload->regions) : status;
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
        measurement ? make_plans(counting, context, measurement) : log_out_of_memory("the counts");

    if (status == STATUS_OK && is_first)
        status = tests_find_events(&counting->tests, context, measurement->metrics);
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

/* The cores of a hybrid part do not, and then only the events that were asked for have totals. */
static bool have_same_metrics(const struct measurement *cpus)
{
    for (const struct measurement *each = cpus; each && each->metrics; each = each->next)
        if (each->count != cpus->count || !metric_sets_are_alike(each->metrics, cpus->metrics))
            return false;
    return true;
}

static enum status evaluate_metrics(struct counting *counting)
{
    struct measurement *cpus = counting->result.cpus;
    bool has_room = !counting->result.total || !have_same_metrics(cpus) ||
                    metrics_evaluate(cpus->metrics, &counting->total);

    for (struct measurement *each = cpus; each && has_room; each = each->next)
        has_room = metrics_evaluate(each->metrics, each);
    return has_room ? STATUS_OK : log_out_of_memory("the metrics");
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
    result->workload_words = job_workload_words(job);
    if (result->cpus->next && result_total(&counting->total, result->cpus, job->together,
                                           have_same_metrics(result->cpus)))
        result->total = &counting->total;
    return has_metrics(counting) ? status_worse(status, evaluate_metrics(counting)) : status;
}

/* The events of metrics are no result by themselves, but a refused reading is still a failure. */
static enum status judge_counts(const struct stat_result *result)
{
    struct outcome outcome = {.is_of_metrics = !result->cpus->asked_count};

    for (const struct measurement *each = result->cpus; each; each = each->next) {
        for (size_t i = 0; i < each->count; i++) {
            const struct count *count = &each->counts[i];

            if (i < each->asked_count || count_is_refused(count))
                outcome_add(&outcome, count->name, count_has_value(count), count_is_refused(count),
                            count->note);
        }
        for (size_t i = 0; i < each->value_count; i++)
            outcome_add(&outcome, each->values[i].name, metric_has_value(&each->values[i]), false,
                        each->values[i].note);
    }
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
    return status_worse(status, tests_judge(&counting->tests, &counting->result));
}
