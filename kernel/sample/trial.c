#include "kernel/sample/trial.h"

#include "kernel/machine/fault.h"
#include "kernel/measure/counters.h"
#include "kernel/workload/builtin/builtin.h"
#include "lib/sort.h"

/* It is a storm if the trial gets through fewer than two of its steps for each interrupt. */
#define STORM_STEPS   256
#define STORM_SAMPLES (STORM_STEPS / 2)
#define STORM_ROUNDS  24

/* The cost is the median of a few tries, each with some dozens of samples. They differ in length,
 * since one may end inside a handler. Their period is the real one within these bounds, since the
 * handler's way can depend on it. */
#define COUNT_TRIES          3
#define COST_TRIES           5
#define COST_SAMPLES         40
#define FEWEST_COST_SAMPLES  4
#define SHORTEST_COST_PERIOD 1021
#define LONGEST_COST_PERIOD  8191

/* Reading a chain or branches can take so many times as long as the part that is counted. So can
 * an early or a late interrupt, which without global control must still end within a period. */
#define SLOW_FACTOR 4

#define NO_INTERRUPT UINT64_MAX

void trial_step(uint64_t *counter);

static void take_steps(uint64_t steps)
{
    for (uint64_t taken = 0; taken < steps;)
        trial_step(&taken);
}

static enum status sample_steps(struct sampling *sampling, uint64_t first_period, uint64_t period,
                                uint64_t steps)
{
    struct call call = {.entry = steps ? (uint64_t)take_steps : (uint64_t)empty,
                        .arguments = {steps}};

    sampling->first_period = first_period;
    sampling->period = period;
    if (!sampling_run(sampling, &call))
        return log_fault(&call.fault, NULL);
    return counters_status(&sampling->context->pmu, sampling->result);
}

/* The first period is the shortest there is, to set off a storm that is waiting to happen. */
static enum status outlast_storms(struct sampling *sampling, uint64_t *period)
{
    enum status status = STATUS_OK;

    for (unsigned round = 0; round < STORM_ROUNDS; round++, *period *= 2) {
        status = sample_steps(sampling, 1, *period, STORM_STEPS);
        if (status != STATUS_OK || sampling->figures.overflows < STORM_SAMPLES)
            break;
    }
    return status;
}

static enum status least_count(struct sampling *sampling, uint64_t steps, uint64_t *least)
{
    enum status status = STATUS_OK;

    *least = UINT64_MAX;
    for (unsigned try = 0; try < COUNT_TRIES && status == STATUS_OK; try++) {
        status = sample_steps(sampling, NO_INTERRUPT, NO_INTERRUPT, steps);
        *least = min_u64(*least, sampling->figures.total);
    }
    return status;
}

/* Runs the same steps without samples and with them. */
static enum status try_cost(struct sampling *sampling, uint64_t period, uint64_t steps,
                            uint64_t *per_sample)
{
    const struct sampling_figures *figures = &sampling->figures;
    enum status status = sample_steps(sampling, NO_INTERRUPT, NO_INTERRUPT, steps);
    uint64_t quiet = figures->total;

    if (status == STATUS_OK)
        status = sample_steps(sampling, period, period, steps);
    *per_sample = figures->overflows < FEWEST_COST_SAMPLES
                      ? 0
                      : (pmu_less_overhead(figures->total, quiet) + figures->overflows / 2) /
                            figures->overflows;
    return status;
}

/* An event that the steps hardly cause, such as a cache miss, brings no samples, and is taken to
 * cost nothing. */
static enum status measure_cost(struct sampling *sampling, uint64_t period,
                                struct sampling_cost *cost)
{
    const struct sampling_figures *figures = &sampling->figures;
    uint64_t with_steps, costs[COST_TRIES];

    *cost = (struct sampling_cost){0};
    enum status status = least_count(sampling, 0, &cost->per_run);

    if (status != STATUS_OK ||
        (status = least_count(sampling, STORM_STEPS, &with_steps)) != STATUS_OK)
        return status;
    uint64_t events_of_steps = pmu_less_overhead(with_steps, cost->per_run);

    if (events_of_steps < STORM_STEPS / 2)
        return STATUS_OK;
    for (unsigned try = 0; try < COST_TRIES; try++) {
        uint64_t events = COST_SAMPLES * period + try * period / COST_TRIES;

        status = try_cost(sampling, period, events * STORM_STEPS / events_of_steps, &costs[try]);
        if (status != STATUS_OK)
            return status;
    }
    sort_numbers(costs, COST_TRIES);
    cost->per_sample = costs[COST_TRIES / 2];
    cost->delivery = figures->overflows < FEWEST_COST_SAMPLES ? DELIVERY_NONE
                     : figures->skipped                       ? DELIVERY_LATE
                                                              : DELIVERY_PROMPT;
    return STATUS_OK;
}

enum status trial_run(struct sampling *sampling, uint64_t *period, struct sampling_cost *cost)
{
    uint64_t cost_period = min_u64(*period, LONGEST_COST_PERIOD), shortest = cost_period;
    bool is_slow = sampling->options.call_graph || sampling->options.branch_kinds ||
                   !(sampling->context->pmu.caps.features & PMU_HAS_GLOBAL_CONTROL);

    sampling->trial_samples = STORM_SAMPLES;
    enum status status =
        sampling_interrupts_for_each(sampling) ? outlast_storms(sampling, &cost_period) : STATUS_OK;

    if (cost_period > shortest)
        *period = max_u64(*period, cost_period);
    if (status == STATUS_OK)
        status = measure_cost(sampling, max_u64(cost_period, SHORTEST_COST_PERIOD), cost);
    while (status == STATUS_OK && *period < cost->per_sample * (is_slow ? SLOW_FACTOR : 1))
        *period *= 2;
    sampling->trial_samples = 0;
    return status;
}
