#include "kernel/bench/run.h"

#include "kernel/bench/msr_counter.h"
#include "kernel/log/log.h"
#include "kernel/measure/runner.h"
#include "lib/libc.h"

/* The state of each of the two bodies. */
struct snippet {
    struct harness *harness;
    enum bench_window which;
};

static void build(void *state, const struct pmu_pass *pass)
{
    const struct snippet *snippet = state;

    harness_build(snippet->harness, pass, snippet->which == LONGER);
}

static enum status run_snippet(void *state, struct noise *noise, struct pmu_counts *counts)
{
    struct harness *harness = ((const struct snippet *)state)->harness;
    struct call call = {.limit_us = harness->window->thread->limit_us};

    if (!window_run(harness->window, &call, noise, counts))
        return harness_log_fault(harness, &call);
    /* An MSR's pass has no counter, and `bench` needs no time, so the change takes that slot. */
    if (harness->msr)
        counts->value[PMU_SLOT_TSC] = harness_msr_change();
    return window_status(harness->window);
}

static enum status run_one_time_init(struct harness *harness)
{
    struct thread *thread = harness->window->thread;
    struct call call = {(uint64_t)harness->window->code, .limit_us = thread->limit_us};

    cpu_reset_vector_state();
    harness_build_one_time_init(harness);
    return thread_call(thread, &call) ? STATUS_OK : harness_log_fault(harness, &call);
}

/* `pass` counts within the runner's latest call. */
static enum status summarise(struct bench_count *count, const struct bench_options *options,
                             const struct body *bodies, size_t pass)
{
    uint64_t runs = options->measurements;
    uint64_t copies = options->unroll_count * max_u64(options->loop_count, 1);
    struct memory_mark mark = memory_mark();
    uint64_t *sorted = SCRATCH_ARRAY(uint64_t, BENCH_WINDOWS * runs);

    if (!sorted)
        return log_out_of_memory("the readings");
    for (enum bench_window which = SHORTER; which < BENCH_WINDOWS; which++) {
        const struct series *series =
            body_series(&bodies[which], pass, REGION_WHOLE, count->placement.slot);

        series_judge(series, &count->placement);
        count->readings[which] = series->raw;
        memcpy(sorted + which * runs, series->raw, runs * sizeof(*sorted));
    }
    count->summary = aggregate_readings(sorted + LONGER * runs, sorted + SHORTER * runs, runs,
                                        options->aggregate, options->no_normalization ? 1 : copies);
    memory_release(mark);
    return STATUS_OK;
}

/* A pass of its own, with none of the PMU's counters, which the line may be programming itself. */
static enum status run_msr_line(struct runner *runner, struct body *bodies, struct harness *harness,
                                struct bench_count *count)
{
    static const struct pmu_pass no_counters;
    struct msr_counter counter = {0};
    const char *obstacle = msr_counter_open(&counter, count->msr_line);

    runner->passes = &no_counters;
    runner->pass_count = 1;
    harness->msr = &count->msr_line->counter_msr;
    enum status status = obstacle ? STATUS_OK : runner_run(runner, bodies, BENCH_WINDOWS);

    harness->msr = NULL;
    msr_counter_close(&counter);
    count->placement.status = obstacle ? PMU_NOT_SUPPORTED : PMU_COUNTED;
    count->placement.note = obstacle;
    if (status != STATUS_OK || obstacle)
        return status;
    return summarise(count, harness->options, bodies, 0);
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
            .msr_line = bench_event_msr_line(events, plan, i),
            .placement = plan->placements[i],
        };
        if (count->msr_line)
            count->placement = (struct pmu_placement){.pass = next_pass++, .slot = PMU_SLOT_TSC};
    }
    return result->counts;
}

enum status bench_run(struct context *context, struct harness *harness,
                      const struct bench_events *events, struct bench_result *result)
{
    const struct bench_options *options = result->options = harness->options;
    const struct plan *plan = &context->plan;
    struct snippet shorter = {harness, SHORTER}, longer = {harness, LONGER};
    struct body bodies[BENCH_WINDOWS] = {{build, run_snippet, &shorter, .regions = 1},
                                         {build, run_snippet, &longer, .regions = 1}};
    struct runner initial = {plan->passes, min_u64(plan->pass_count, 1),
                             .warm_ups = options->initial_warm_ups};
    struct runner runner = {plan->passes, plan->pass_count, .warm_ups = options->warm_ups,
                            .repeats = options->measurements};

    if (!create_counts(result, events, plan))
        return log_out_of_memory("the counts");
    struct bench_count *first = result->counts, *end = first + result->count;

    harness->window = &context->window;
    enum status status = run_one_time_init(harness);

    if (status == STATUS_OK)
        status = runner_run(&initial, &bodies[LONGER], 1);
    if (status == STATUS_OK)
        status = runner_run(&runner, bodies, BENCH_WINDOWS);
    for (struct bench_count *count = first; count < end && status == STATUS_OK; count++)
        if (!count->msr_line && pmu_is_placed(&count->placement))
            status = summarise(count, options, bodies, count->placement.pass);
    for (struct bench_count *count = first; count < end && status == STATUS_OK; count++)
        if (count->msr_line)
            status = run_msr_line(&runner, bodies, harness, count);
    result->noise = runner.noise;
    return status;
}
