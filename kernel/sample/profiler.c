#include "kernel/sample/profiler.h"

#include "arch/apic.h"
#include "kernel/log/log.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/measure.h"
#include "kernel/sample/trial.h"

#define DEFAULT_SAMPLES 5000

/* Samples that came closer together would be mostly of the handler's own making. */
#define FEWEST_TICKS_APART 5000

#define SHORTEST_CHOSEN 2
#define LARGEST_DIVISOR 1000

/* A period that shares a factor with a loop's length would sample only some of its instructions. */
static bool has_small_factor(uint64_t period)
{
    for (uint64_t divisor = 2; divisor <= LARGEST_DIVISOR && divisor < period; divisor++)
        if (period % divisor == 0)
            return true;
    return false;
}

static uint64_t next_without_small_factor(uint64_t period)
{
    while (has_small_factor(period))
        period++;
    return period;
}

/* One that gives about `hertz` samples a second or, if that is 0, DEFAULT_SAMPLES in all; fewer if
 * the run is short. */
static uint64_t choose_period(const struct measurement *counted, size_t event, uint64_t hertz)
{
    uint64_t ticks = max_u64(statistics_mean(&counted->elapsed), 1);
    uint64_t samples = min_u64(ticks / FEWEST_TICKS_APART + 1, DEFAULT_SAMPLES);
    uint128_t events = statistics_mean(&counted->counts[event].value);
    uint64_t period = hertz ? events * tsc_rate().hz / ticks / hertz : events / samples;

    return next_without_small_factor(max_u64(period, SHORTEST_CHOSEN));
}

/* One `record` on the calling CPU. */
struct profiler {
    struct sampling sampling;
    struct workload *workload;
    uint64_t warm_ups;
    struct profile *profiles; /* by event */
};

/* Runs the warm-up. If a period must be chosen, the last run of that is counted: runs repeat
 * exactly, so it tells what rate a period gives, and none need change while samples are taken. */
static enum status warm_up(struct profiler *profiler)
{
    const struct sample_options *options = &profiler->sampling.options;
    struct context *context = profiler->sampling.context;
    const struct plan *plan = &context->plan;
    uint64_t counted_runs = 0, warm_ups = profiler->warm_ups;
    struct measurement counted = {0};

    for (size_t i = 0; i < plan->count; i++)
        if (!plan->periods[i] && !options->period)
            counted_runs = 1;
    enum status status =
        measure(&context->window, plan, profiler->workload,
                warm_ups - min_u64(warm_ups, counted_runs), counted_runs, &counted);

    for (size_t i = 0; i < plan->count && status == STATUS_OK; i++) {
        uint64_t given = plan->periods[i] ? plan->periods[i] : options->period;
        uint64_t period = given ? given : choose_period(&counted, i, options->hertz);

        profiler->profiles[i] = (struct profile){
            .cpu = context->cpu,
            .name = plan->names[i],
            .event = &plan->events[i],
            .status = counted.counts[i].status,
            .note = counted.counts[i].note,
            .is_refused = count_is_refused(&counted.counts[i]),
            .asked_period = given || options->hertz ? period : 0,
            .period = pmu_clamp_period(&context->pmu.caps, &plan->events[i], period),
            .chains = options->chains,
        };
    }
    return status;
}

/* Events that shared a run would each count the handler of the others' samples. */
static enum status plan_for_sampling(struct context *context)
{
    struct plan *plan = &context->plan;

    if (!apic_present())
        return log_error(STATUS_UNAVAILABLE, "sampling needs a local APIC, and there is none");
    for (size_t i = 0; i < plan->count; i++)
        pmu_event_for_sampling(&context->pmu.caps, &plan->events[i]);
    enum status status = plan_a_pass_each(plan, &context->pmu.caps);

    if (status != STATUS_OK || plan->pass_count)
        return status;
    return log_error(STATUS_UNAVAILABLE, "%s cannot be sampled on CPU %u: %s", plan->names[0],
                     context->cpu, plan->placements[0].note);
}

/* The last overflow may still have been on its way at the stop. Anything more was lost. */
static enum status check_delivery(const struct profiler *profiler, enum delivery in_trial)
{
    const struct sampling *sampling = &profiler->sampling;
    const struct pmu_sampled_counter *counter = sampling_counter(sampling);
    uint64_t served = counter->overflows + counter->skipped, due = counter->total / counter->period;
    bool could_block = profiler->workload->privileged_code.end && in_trial != DELIVERY_NONE;
    bool were_lost = sampling->sampler.missed && due > served + 1;
    bool were_held = sampling->options.by_vector && in_trial == DELIVERY_PROMPT &&
                     counter->skipped > counter->overflows;

    if (could_block && (were_lost || were_held))
        return log_error(STATUS_FAILED,
                         "only %'lu of %'lu overflows brought an interrupt: does %s change the "
                         "APIC, CR8 or the interrupt flag? If not, `check` tests the machine",
                         counter->overflows, due, profiler->workload->name);
    if (sampling->sampler.missed && !counter->overflows && in_trial <= DELIVERY_NONE)
        return log_error(STATUS_UNAVAILABLE,
                         "the counter overflowed and no interrupt came: this machine delivers no "
                         "PMI, so only counting works; `check` tells more");
    if (!were_lost)
        return STATUS_OK;
    return log_error(STATUS_UNAVAILABLE,
                     "only %'lu of %'lu overflows brought an interrupt: this machine loses PMIs, "
                     "so only counting works; `check` tells more",
                     served, due);
}

/* The counter's period is longer by what it sees of the handler, so each sample stands for `period`
 * events of the workload's own. */
static enum status sample_event(struct profiler *profiler, struct profile *profile)
{
    struct sampling *sampling = &profiler->sampling;
    struct context *context = sampling->context;
    uint64_t period = profile->period;
    struct sampling_cost cost;
    enum status status = trial_run(sampling, &period, &cost);

    if (status == STATUS_OK && !profiler->warm_ups)
        status = window_cool(&context->window, sampling->pass);
    if (status != STATUS_OK)
        return status;
    profile->throttled = period != profile->period;
    if (profile->throttled)
        period = next_without_small_factor(period);
    sampling->period =
        pmu_clamp_period(&context->pmu.caps, sampling->event, period + cost.per_sample);
    profile->period = sampling->first_period = sampling->period - cost.per_sample;
    status = workload_run_once(profiler->workload, &context->thread, sampling_run, sampling);
    if (status != STATUS_OK ||
        (status = counters_status(&context->pmu, sampling->result)) != STATUS_OK ||
        (status = check_delivery(profiler, cost.delivery)) != STATUS_OK)
        return status;
    const struct pmu_sampled_counter *counter = sampling_counter(sampling);

    profile->events =
        pmu_less_overhead(counter->total, cost.per_run + counter->overflows * cost.per_sample);
    return profile_collect(profile, sampling, profiler->workload)
               ? STATUS_OK
               : log_out_of_memory("the merged samples");
}

enum status profiler_run(struct context *context, struct workload *workload, uint64_t warm_ups,
                         const struct sample_options *options, struct profile **profiles)
{
    const struct plan *plan = &context->plan;
    struct profiler profiler = {
        .sampling = {.options = *options,
                     .context = context,
                     .address_tag = &context->thread.address_tag,
                     .stack = workload->user_mode ? (struct memory_range){0, LOWER_HALF_END}
                                                  : context->thread.stack,
                     .stack_is_paged = workload->user_mode},
        .workload = workload,
        .warm_ups = warm_ups,
        .profiles = SCRATCH_ARRAY(struct profile, plan->count),
    };

    if (!(*profiles = profiler.profiles))
        return log_out_of_memory("the profiles");
    if (options->hertz && !tsc_rate().hz)
        return log_error(STATUS_UNAVAILABLE, "-F needs the TSC's rate, which is unknown: use -c");
    enum status status = plan_for_sampling(context);

    if (status == STATUS_OK)
        status = warm_up(&profiler);
    for (size_t i = 0; i < plan->count && status == STATUS_OK; i++) {
        if (!profile_was_sampled(&profiler.profiles[i]))
            continue;
        profiler.sampling.event = &plan->events[i];
        profiler.sampling.pass = &plan->passes[plan->placements[i].pass];
        status = sample_event(&profiler, &profiler.profiles[i]);
    }
    return status;
}
