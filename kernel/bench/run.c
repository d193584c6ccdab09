#include "kernel/bench/run.h"

#include "arch/tsc.h"
#include "kernel/bench/msr_counter.h"
#include "kernel/log/log.h"
#include "kernel/measure/audit.h"
#include "lib/crc32.h"
#include "lib/libc.h"

#define MARKER_TRIAL_RUNS 8

/* What HARNESS_TRIAL_MARKERS resumes add to each counter of a pass. */
struct marker_cost {
    uint64_t events[PMU_MAX_COUNTERS];
};

/* The state of each of the two bodies. */
struct snippet {
    struct harness *harness;
    enum bench_window which;
    const struct pmu_pass *first_pass;
    const struct marker_cost *marker_costs; /* by pass, or NULL */
};

/* One `bench` on the calling CPU. */
struct session {
    struct context *context;
    struct harness *harness;
    struct snippet snippets[BENCH_WINDOWS];
    struct body bodies[BENCH_WINDOWS];
    struct runner runner;
};

static void build(void *state, const struct pmu_pass *pass)
{
    const struct snippet *snippet = state;

    harness_build(snippet->harness, pass, snippet->which == LONGER);
}

static enum status cool(void *state, const struct pmu_pass *pass)
{
    return window_cool(((const struct snippet *)state)->harness->window, pass);
}

static void subtract_markers(const struct snippet *snippet, struct pmu_counts *counts)
{
    const struct pmu_pass *pass = snippet->harness->window->pass;
    uint64_t resumes = markers_take_resumes();

    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_COUNTER_SLOTS) {
        uint64_t cost = snippet->marker_costs[pass - snippet->first_pass].events[slot];

        counts->value[slot] = pmu_less_overhead(counts->value[slot],
                                                (uint128_t)resumes * cost / HARNESS_TRIAL_MARKERS);
    }
}

static enum status run_snippet(void *state, struct noise *noise, struct pmu_counts *counts)
{
    const struct snippet *snippet = state;
    struct harness *harness = snippet->harness;
    struct thread *thread = harness->window->thread;
    struct call call = {.limit_us = thread->limit_us};
    bool finished = window_run(harness->window, &call, noise, counts);

    cpu_state_restore(&thread->cpu_state);
    if (!finished)
        return harness_log_fault(harness, &call);
    if (snippet->marker_costs)
        subtract_markers(snippet, counts);
    /* An MSR's pass has no counter, and `bench` needs no time, so the change takes that slot. */
    if (harness->msr)
        counts->value[PMU_SLOT_TSC] = harness_msr_change();
    return window_status(harness->window);
}

static void open_session(struct session *session, struct context *context, struct harness *harness)
{
    const struct plan *plan = &context->plan;

    *session = (struct session){context, harness, .runner = {plan->passes, plan->pass_count}};
    for (enum bench_window which = SHORTER; which < BENCH_WINDOWS; which++) {
        session->snippets[which] = (struct snippet){harness, which, .first_pass = plan->passes};
        session->bodies[which] =
            (struct body){build, run_snippet, &session->snippets[which], .regions = 1};
    }
}

static uint64_t least_reading(const struct body *body, size_t pass, unsigned slot)
{
    const struct series *series = body_series(body, pass, REGION_WHOLE, slot);

    return series->raw[series_least_run(series)];
}

static enum status find_marker_costs(struct session *session)
{
    const struct plan *plan = &session->context->plan;
    struct marker_cost *costs = SCRATCH_ARRAY(struct marker_cost, plan->pass_count);
    struct bench_options options;
    struct harness harness = harness_for_marker_trial(session->harness, &options);
    struct session trial;

    open_session(&trial, session->context, &harness);
    trial.runner.repeats = MARKER_TRIAL_RUNS;
    enum status status = costs ? runner_run(&trial.runner, trial.bodies, BENCH_WINDOWS)
                               : log_out_of_memory("the readings");

    for (size_t pass = 0; pass < plan->pass_count && status == STATUS_OK; pass++)
        PMU_FOR_EACH_SLOT (slot, plan->passes[pass].slots & PMU_COUNTER_SLOTS)
            costs[pass].events[slot] =
                pmu_less_overhead(least_reading(&trial.bodies[LONGER], pass, slot),
                                  least_reading(&trial.bodies[SHORTER], pass, slot));
    session->snippets[SHORTER].marker_costs = session->snippets[LONGER].marker_costs = costs;
    markers_take_resumes();
    return status;
}

/* What it changes in the CPU becomes the state that every run starts from. */
static enum status run_one_time_init(struct harness *harness)
{
    struct thread *thread = harness->window->thread;
    struct call call = {(uint64_t)harness->window->code, .limit_us = thread->limit_us};

    cpu_reset_vector_state();
    harness_build_one_time_init(harness);
    if (!thread_call(thread, &call))
        return harness_log_fault(harness, &call);
    cpu_state_save(&thread->cpu_state);
    return STATUS_OK;
}

static void judge(struct bench_count *count, const struct session *session,
                  const struct series *series)
{
    series_judge(series, &count->placement);
    count->is_refused = !pmu_is_placed(&count->placement);
    if (is_retire_event(count->generic) && !count->doubt)
        count->doubt = exactness_doubt(&session->context->exactness, count->rings, series);
}

/* `pass` counts within the runner's latest call. */
static enum status summarise(struct bench_count *count, const struct session *session, size_t pass)
{
    const struct bench_options *options = session->harness->options;
    uint64_t runs = options->measurements;
    uint64_t copies = options->unroll_count * max_u64(options->loop_count, 1);
    struct memory_mark mark = memory_mark();
    uint64_t *sorted = SCRATCH_ARRAY(uint64_t, BENCH_WINDOWS * runs);

    if (!sorted)
        return log_out_of_memory("the readings");
    if (harness_has_markers(session->harness) &&
        PMU_SLOT_BIT(count->placement.slot) & PMU_CLOCK_SLOTS)
        log_note("%s runs on through the pauses, and the markers' own work is in it", count->label);
    for (enum bench_window which = SHORTER; which < BENCH_WINDOWS; which++) {
        const struct series *series =
            body_series(&session->bodies[which], pass, REGION_WHOLE, count->placement.slot);

        judge(count, session, series);
        count->readings[which] = series->raw;
        memcpy(sorted + which * runs, series->raw, runs * sizeof(*sorted));
    }
    count->summary = aggregate_readings(sorted + LONGER * runs, sorted + SHORTER * runs, runs,
                                        options->aggregate, options->no_normalization ? 1 : copies);
    if (count->is_in_ns)
        summary_scale(&count->summary, NS_PER_SECOND, tsc_rate().hz);
    memory_release(mark);
    return STATUS_OK;
}

/* A pass of its own, with none of the PMU's counters, which the line may be programming itself. */
static enum status run_msr_line(struct session *session, struct bench_count *count)
{
    static const struct pmu_pass no_counters;
    struct cpu_state *state = &session->context->thread.cpu_state;
    struct msr_counter counter = {0};
    const char *obstacle = msr_counter_open(&counter, count->msr_line);

    cpu_state_save(state);
    session->runner.passes = &no_counters;
    session->runner.pass_count = 1;
    session->harness->msr = &count->msr_line->counter_msr;
    enum status status =
        obstacle ? STATUS_OK : runner_run(&session->runner, session->bodies, BENCH_WINDOWS);

    session->harness->msr = NULL;
    msr_counter_close(&counter);
    count->placement.status = obstacle ? PMU_NOT_SUPPORTED : PMU_COUNTED;
    count->placement.note = obstacle;
    if (status != STATUS_OK || obstacle)
        return status;
    return summarise(count, session, 0);
}

static bool create_counts(struct bench_result *result, const struct bench_events *events,
                          const struct plan *plan)
{
    size_t next_pass = plan->pass_count;

    result->count = plan->count;
    result->counts = SCRATCH_ARRAY(struct bench_count, plan->count);
    for (size_t i = 0; result->counts && i < plan->count; i++) {
        struct bench_count *count = &result->counts[i];

        *count = (struct bench_count){
            .name = plan->names[i],
            .label = bench_event_label(result->options, plan, i),
            .generic = plan->events[i].generic,
            .rings = plan->events[i].rings,
            .is_in_ns = plan_is_duration(plan, i),
            .msr_line = bench_event_msr_line(events, plan, i),
            .placement = plan->placements[i],
        };
        if (count->msr_line)
            count->placement = (struct pmu_placement){.pass = next_pass++, .slot = PMU_SLOT_TSC};
    }
    return result->counts;
}

static enum status run_passes(struct session *session)
{
    struct harness *harness = session->harness;
    const struct bench_options *options = harness->options;
    struct runner *runner = &session->runner;
    struct runner initial = {runner->passes, min_u64(runner->pass_count, 1),
                             .warm_ups = options->initial_warm_ups};
    struct audit audit = {harness->window, &session->bodies[LONGER], harness->user_code,
                          COUNT_OF(harness->user_code), .first_counted = 1};
    enum status status = harness_has_markers(harness) ? find_marker_costs(session) : STATUS_OK;

    if (status == STATUS_OK)
        status = run_one_time_init(harness);
    if (status == STATUS_OK)
        status = runner_run(&initial, &session->bodies[LONGER], 1);
    /* What those two left in the caches is the user's wish. */
    if (!options->initial_warm_ups && !options->code_files[PART_ONE_TIME_INIT])
        session->bodies[SHORTER].cool = session->bodies[LONGER].cool = cool;
    runner->warm_ups = options->warm_ups;
    runner->repeats = options->measurements;
    if (status == STATUS_OK)
        status = runner_run(runner, session->bodies, BENCH_WINDOWS);
    return status == STATUS_OK ? audit_run(&audit, runner) : status;
}

enum status bench_run(struct context *context, struct harness *harness,
                      const struct bench_events *events, struct bench_result *result)
{
    struct cpu_state found = context->thread.cpu_state;
    struct session session;

    result->options = harness->options;
    result->code_crc32 =
        crc32_update(0, harness->parts[PART_SNIPPET].code, harness->parts[PART_SNIPPET].size);
    if (!create_counts(result, events, &context->plan))
        return log_out_of_memory("the counts");
    struct bench_count *first = result->counts, *end = first + result->count;

    harness->window = &context->window;
    open_session(&session, context, harness);
    enum status status = run_passes(&session);

    for (struct bench_count *count = first; count < end && status == STATUS_OK; count++)
        if (!count->msr_line && pmu_is_placed(&count->placement))
            status = summarise(count, &session, count->placement.pass);
    for (struct bench_count *count = first; count < end && status == STATUS_OK; count++)
        if (count->msr_line)
            status = run_msr_line(&session, count);
    result->noise = session.runner.noise;
    cpu_state_restore(&found);
    return status;
}
