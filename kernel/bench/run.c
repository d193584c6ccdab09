#include "kernel/bench/run.h"

#include "kernel/bench/msr_counter.h"
#include "kernel/log/log.h"
#include "kernel/log/progress.h"
#include "kernel/measure/counters.h"
#include "lib/libc.h"

struct runner {
    struct harness *harness;
    struct pmu *pmu;
    const struct plan *plan;
    uint64_t limit_us;
    struct bench_result *result;
    struct progress progress;
    uint64_t *readings; /* [slot][run] of the window that ran last; an MSR's take slot 0 */
    uint32_t spoilt;    /* slots with a reading that cannot be right */
};

static enum status run_one_time_init(struct runner *runner)
{
    struct foreign_call call = {.entry = GENERATED_BASE, .limit_us = runner->limit_us};

    cpu_reset_vector_state();
    harness_build_one_time_init(runner->harness);
    return foreign_run(&call) ? STATUS_OK : harness_report_fault(runner->harness, &call);
}

static enum status run_window(struct runner *runner, struct noise *noise)
{
    struct window *window = &runner->harness->window;
    struct foreign_call call = {.limit_us = runner->limit_us};

    noise_begin_run(noise, runner->pmu);
    bool finished = window_run(window, &call);

    noise_end_run(noise, runner->pmu);
    if (!finished)
        return harness_report_fault(runner->harness, &call);
    progress_step(&runner->progress);
    return window->result == PMU_OK ? STATUS_OK : counters_refused(runner->pmu, window->result);
}

static enum status warm_up(struct runner *runner, uint64_t runs)
{
    struct noise ignored = {0};
    enum status status = STATUS_OK;

    while (runs-- && status == STATUS_OK)
        status = run_window(runner, &ignored);
    return status;
}

/* Between runs this does as little as it can, to leave caches and predictors as they were. */
static enum status take_readings(struct runner *runner, const struct pmu_pass *pass, bool longer)
{
    const struct bench_options *options = runner->harness->options;
    const struct window *window = &runner->harness->window;

    harness_build(runner->harness, runner->pmu, pass, longer);
    enum status status = warm_up(runner, options->warm_ups);

    runner->spoilt = 0;
    for (uint64_t run = 0; run < options->measurements && status == STATUS_OK; run++) {
        status = run_window(runner, &runner->result->noise);
        PMU_FOR_EACH_SLOT (slot, window->pass->slots)
            runner->readings[slot * options->measurements + run] = window->counts.value[slot];
        if (runner->harness->msr)
            runner->readings[run] = harness_msr_change();
        runner->spoilt |= window->counts.impossible | window->counts.wrapped;
    }
    return status;
}

static void keep_readings(const struct runner *runner, size_t pass, bool longer)
{
    uint64_t runs = runner->harness->options->measurements;

    for (size_t i = 0; i < runner->result->count; i++) {
        struct bench_count *count = &runner->result->counts[i];
        struct pmu_placement *place = &count->placement;

        if (!pmu_is_placed(place) || place->pass != pass)
            continue;
        memcpy(count->readings[longer], &runner->readings[place->slot * runs],
               runs * sizeof(uint64_t));
        if (runner->spoilt & PMU_SLOT_BIT(place->slot)) {
            place->status = PMU_NOT_COUNTED;
            place->note = "the counter wrapped, or moved further than any CPU could in that time";
        }
    }
}

/* A pass of its own, with none of the PMU's counters, which the line may be programming itself. */
static enum status run_msr_pass(struct runner *runner, struct bench_count *count, size_t number)
{
    static const struct pmu_pass no_counters;
    struct msr_counter counter = {0};
    const char *obstacle = msr_counter_open(&counter, count->msr_line);
    enum status status = STATUS_OK;

    count->placement = (struct pmu_placement){
        .status = obstacle ? PMU_NOT_SUPPORTED : PMU_COUNTED, .note = obstacle, .pass = number};
    runner->harness->msr = &count->msr_line->counter_msr;
    for (unsigned longer = 0; longer < 2 && !obstacle && status == STATUS_OK; longer++) {
        status = take_readings(runner, &no_counters, longer);
        memcpy(count->readings[longer], runner->readings,
               runner->harness->options->measurements * sizeof(uint64_t));
    }
    runner->harness->msr = NULL;
    msr_counter_close(&counter);
    return status;
}

static enum status run_passes(struct runner *runner)
{
    const struct plan *plan = runner->plan;
    enum status status = run_one_time_init(runner);

    if (plan->pass_count && status == STATUS_OK) {
        harness_build(runner->harness, runner->pmu, &plan->passes[0], true);
        status = warm_up(runner, runner->harness->options->initial_warm_ups);
    }
    for (size_t step = 0; step < 2 * plan->pass_count && status == STATUS_OK; step++) {
        status = take_readings(runner, &plan->passes[step / 2], step % 2);
        keep_readings(runner, step / 2, step % 2);
    }
    for (size_t i = 0, pass = plan->pass_count; i < plan->count && status == STATUS_OK; i++)
        if (runner->result->counts[i].msr_line)
            status = run_msr_pass(runner, &runner->result->counts[i], pass++);
    return status;
}

/* `spare` has room for both windows' readings, since those of `count` keep their order. */
static void summarise(struct bench_count *count, const struct bench_options *options,
                      uint64_t *spare)
{
    uint64_t runs = options->measurements;
    uint64_t copies = options->unroll_count * max_u64(options->loop_count, 1);

    memcpy(spare, count->readings[false], runs * sizeof(*spare));
    memcpy(spare + runs, count->readings[true], runs * sizeof(*spare));
    count->summary = aggregate_readings(spare + runs, spare, runs, options->aggregate,
                                        options->no_normalization ? 1 : copies);
}

static bool create_counts(struct bench_result *result, const struct bench_events *events,
                          const struct plan *plan)
{
    uint64_t runs = result->options->measurements;
    uint64_t *readings = SCRATCH_ARRAY(uint64_t, 2 * runs * plan->count);

    result->counts = SCRATCH_ARRAY(struct bench_count, plan->count);
    if (!readings || !result->counts)
        return false;
    result->count = plan->count;
    for (size_t i = 0; i < plan->count; i++, readings += 2 * runs)
        result->counts[i] = (struct bench_count){
            .name = plan->names[i],
            .label = bench_event_label(result->options, plan, i),
            .generic = plan->events[i].generic,
            .msr_line = bench_event_msr_line(events, plan, i),
            .placement = plan->placements[i],
            .readings = {readings, readings + runs},
        };
    return true;
}

static uint64_t runs_in_all(const struct bench_result *result, const struct plan *plan)
{
    const struct bench_options *options = result->options;
    uint64_t passes = plan->pass_count;

    for (size_t i = 0; i < result->count; i++)
        passes += result->counts[i].msr_line != NULL;
    return options->initial_warm_ups + 2 * passes * (options->warm_ups + options->measurements);
}

enum status bench_run(struct harness *harness, struct pmu *pmu, const struct bench_events *events,
                      const struct plan *plan, uint64_t limit_us, struct bench_result *result)
{
    const struct bench_options *options = harness->options;
    struct runner runner = {
        .harness = harness,
        .pmu = pmu,
        .plan = plan,
        .limit_us = limit_us,
        .result = result,
        .readings = SCRATCH_ARRAY(uint64_t, options->measurements * PMU_SLOTS),
    };

    result->options = options;
    if (!runner.readings || !create_counts(result, events, plan))
        return log_out_of_memory("the readings");
    runner.progress = progress_begin(runs_in_all(result, plan));
    enum status status = run_passes(&runner);

    for (size_t i = 0; i < result->count && status == STATUS_OK; i++)
        if (pmu_is_placed(&result->counts[i].placement))
            summarise(&result->counts[i], options, runner.readings);
    return status;
}
