#include "kernel/bench/run.h"

#include "kernel/bench/events.h"
#include "kernel/counters.h"
#include "kernel/report/log.h"
#include "kernel/report/progress.h"
#include "lib/libc.h"

struct runner {
    struct harness *harness;
    struct pmu *pmu;
    const struct plan *plan;
    uint64_t limit_us;
    struct bench_result *result;
    struct progress progress;
    uint64_t *readings; /* [slot][run] of the window that ran last */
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
static enum status take_readings(struct runner *runner, size_t pass, bool longer)
{
    const struct bench_options *options = runner->harness->options;
    const struct window *window = &runner->harness->window;

    harness_build(runner->harness, runner->pmu, &runner->plan->passes[pass], longer);
    enum status status = warm_up(runner, options->warm_ups);

    runner->spoilt = 0;
    for (uint64_t run = 0; run < options->measurements && status == STATUS_OK; run++) {
        status = run_window(runner, &runner->result->noise);
        PMU_FOR_EACH_SLOT (slot, window->pass->slots)
            runner->readings[slot * options->measurements + run] = window->counts.value[slot];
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

static enum status run_passes(struct runner *runner)
{
    const struct plan *plan = runner->plan;
    enum status status = run_one_time_init(runner);

    if (plan->pass_count && status == STATUS_OK) {
        harness_build(runner->harness, runner->pmu, &plan->passes[0], true);
        status = warm_up(runner, runner->harness->options->initial_warm_ups);
    }
    for (size_t step = 0; step < 2 * plan->pass_count && status == STATUS_OK; step++) {
        status = take_readings(runner, step / 2, step % 2);
        keep_readings(runner, step / 2, step % 2);
    }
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

static bool create_counts(struct bench_result *result, const struct plan *plan)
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
            .placement = plan->placements[i],
            .readings = {readings, readings + runs},
        };
    return true;
}

enum status bench_run(struct harness *harness, struct pmu *pmu, const struct plan *plan,
                      uint64_t limit_us, struct bench_result *result)
{
    const struct bench_options *options = harness->options;
    uint64_t runs = 2 * plan->pass_count * (options->warm_ups + options->measurements);
    struct runner runner = {
        .harness = harness,
        .pmu = pmu,
        .plan = plan,
        .limit_us = limit_us,
        .result = result,
        .progress = progress_begin(options->initial_warm_ups + runs),
        .readings = SCRATCH_ARRAY(uint64_t, options->measurements * PMU_SLOTS),
    };

    result->options = options;
    if (!runner.readings || !create_counts(result, plan))
        return log_out_of_memory("the readings");
    enum status status = run_passes(&runner);

    for (size_t i = 0; i < result->count && status == STATUS_OK; i++)
        if (pmu_is_placed(&result->counts[i].placement))
            summarise(&result->counts[i], options, runner.readings);
    return status;
}
