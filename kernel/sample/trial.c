#include "kernel/sample/trial.h"

#include "kernel/machine/fault.h"
#include "kernel/measure/counters.h"
#include "kernel/workload/builtin/builtin.h"

/* It is a storm if the trial gets through fewer than two of its steps for each interrupt. */
#define STORM_STEPS   256
#define STORM_SAMPLES (STORM_STEPS / 2)
#define STORM_ROUNDS  24

/* The cost is the least of a few tries, each with some dozens of samples. Their period is the real
 * one within these bounds, since the handler's way can depend on it. */
#define COST_TRIES           3
#define COST_SAMPLES         40
#define FEWEST_COST_SAMPLES  4
#define SHORTEST_COST_PERIOD 1021
#define LONGEST_COST_PERIOD  8191

/* A chain's walk is not counted, and can take many times as long as the part that is. */
#define CHAIN_FACTOR 4

#define NO_INTERRUPT UINT64_MAX

/* Has the kinds of instruction that the handler has, so that its events begin to count. */
static __attribute__((noinline)) void step(volatile uint64_t *counter)
{
    ++*counter;
}

static void take_steps(uint64_t steps)
{
    for (uint64_t taken = 0; taken < steps;)
        step(&taken);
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
        if (status != STATUS_OK || sampling_counter(sampling)->overflows < STORM_SAMPLES)
            break;
    }
    return status;
}

struct reading {
    uint64_t events, samples;
};

static enum status least_of_tries(struct sampling *sampling, uint64_t period, uint64_t steps,
                                  struct reading *least)
{
    const struct pmu_sampled_counter *counter = sampling_counter(sampling);
    enum status status = STATUS_OK;

    *least = (struct reading){.events = UINT64_MAX};
    for (unsigned try = 0; try < COST_TRIES && status == STATUS_OK; try++) {
        status = sample_steps(sampling, period, period, steps);
        if (counter->total < least->events)
            *least = (struct reading){counter->total, counter->overflows};
    }
    return status;
}

/* An event that the steps hardly cause brings no samples, and is taken to cost nothing. */
static enum status measure_cost(struct sampling *sampling, uint64_t period,
                                struct sampling_cost *cost)
{
    struct reading nothing, quiet, sampled;
    enum status status = least_of_tries(sampling, NO_INTERRUPT, 0, &nothing);

    if (status != STATUS_OK ||
        (status = least_of_tries(sampling, NO_INTERRUPT, STORM_STEPS, &quiet)) != STATUS_OK)
        return status;
    *cost = (struct sampling_cost){.per_run = nothing.events};
    uint64_t events_of_steps = pmu_less_overhead(quiet.events, nothing.events);

    if (events_of_steps < STORM_STEPS / 2)
        return STATUS_OK;
    uint64_t steps = COST_SAMPLES * period * STORM_STEPS / events_of_steps;

    status = least_of_tries(sampling, NO_INTERRUPT, steps, &quiet);
    if (status != STATUS_OK ||
        (status = least_of_tries(sampling, period, steps, &sampled)) != STATUS_OK)
        return status;
    cost->interrupts_came = sampled.samples >= FEWEST_COST_SAMPLES;
    if (cost->interrupts_came)
        cost->per_sample = (pmu_less_overhead(sampled.events, quiet.events) + sampled.samples / 2) /
                           sampled.samples;
    return STATUS_OK;
}

enum status trial_run(struct sampling *sampling, uint64_t *period, struct sampling_cost *cost)
{
    uint64_t cost_period = min_u64(*period, LONGEST_COST_PERIOD), shortest = cost_period;

    sampling->trial_samples = STORM_SAMPLES;
    enum status status = outlast_storms(sampling, &cost_period);

    if (cost_period > shortest)
        *period = max_u64(*period, cost_period);
    if (status == STATUS_OK)
        status = measure_cost(sampling, max_u64(cost_period, SHORTEST_COST_PERIOD), cost);
    while (status == STATUS_OK &&
           *period < cost->per_sample * (sampling->options.chains ? CHAIN_FACTOR : 1))
        *period *= 2;
    sampling->trial_samples = 0;
    return status;
}
