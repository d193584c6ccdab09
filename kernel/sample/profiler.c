#include "kernel/sample/profiler.h"

#include "arch/apic.h"
#include "kernel/log/log.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/measure.h"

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

/* One that gives about `hertz` samples a second or, if that is 0, DEFAULT_SAMPLES in all; fewer if
 * the run is short. */
static uint64_t choose_period(const struct measurement *counted, size_t event, uint64_t hertz)
{
    uint64_t ticks = max_u64(statistics_mean(&counted->elapsed), 1);
    uint64_t samples = min_u64(ticks / FEWEST_TICKS_APART + 1, DEFAULT_SAMPLES);
    uint128_t events = statistics_mean(&counted->counts[event].value);
    uint64_t period = hertz ? events * tsc_rate().hz / ticks / hertz : events / samples;

    period = max_u64(period, SHORTEST_CHOSEN);
    while (has_small_factor(period))
        period++;
    return period;
}

/* Runs the warm-up. If a period must be chosen, the last run of that is counted: runs repeat
 * exactly, so it tells what rate a period gives, and none need change while samples are taken. */
static enum status find_periods(struct sampling *sampling, uint64_t warm_ups)
{
    const struct plan *plan = &sampling->context->plan;
    uint64_t *periods = sampling->periods, hertz = sampling->options.hertz, counted_runs = 0;
    struct measurement counted = {0};

    for (size_t i = 0; i < plan->count; i++) {
        periods[i] = plan->periods[i] ? plan->periods[i] : sampling->options.period;
        if (!periods[i])
            counted_runs = 1;
    }
    enum status status =
        measure(sampling->context, sampling->workload, warm_ups - min_u64(warm_ups, counted_runs),
                counted_runs, &counted);

    if (status == STATUS_OK && hertz && !tsc_rate().hz)
        return log_error(STATUS_UNAVAILABLE, "-F needs the TSC's rate, which is unknown: use -c");
    for (size_t i = 0; i < plan->count && status == STATUS_OK; i++)
        if (!periods[i])
            periods[i] = choose_period(&counted, i, hertz);
    return status;
}

static enum status plan_for_sampling(struct context *context)
{
    struct plan *plan = &context->plan;

    if (!apic_present())
        return log_error(STATUS_UNAVAILABLE, "sampling needs a local APIC, and there is none");
    for (size_t i = 0; i < plan->count; i++)
        pmu_event_for_sampling(&context->pmu.caps, &plan->events[i]);
    enum status status = plan_passes(plan, &context->pmu.caps);

    if (status != STATUS_OK || plan->pass_count)
        return status;
    return log_error(STATUS_UNAVAILABLE, "%s cannot be sampled on CPU %u: %s", plan->names[0],
                     context->cpu, plan->placements[0].note);
}

static void begin_profiles(const struct sampling *sampling, struct profile *profiles)
{
    const struct context *context = sampling->context;
    const struct sample_options *options = &sampling->options;
    const struct plan *plan = &context->plan;

    for (size_t i = 0; i < plan->count; i++) {
        uint64_t asked = sampling->periods[i];

        sampling->periods[i] = pmu_clamp_period(&context->pmu.caps, &plan->events[i], asked);
        profiles[i] = (struct profile){
            .cpu = context->cpu,
            .name = plan->names[i],
            .event = &plan->events[i],
            .placement = &plan->placements[i],
            .asked_period = plan->periods[i] || options->period || options->hertz ? asked : 0,
            .period = sampling->periods[i],
            .chains = options->chains,
        };
    }
}

static enum status sample_pass(struct sampling *sampling, const struct pmu_pass *pass,
                               struct profile *profiles)
{
    struct context *context = sampling->context;

    sampling->pass = pass;
    sampling_throttle(sampling);

    enum status status =
        workload_run_once(sampling->workload, &context->thread, sampling_run, sampling);

    if (status != STATUS_OK ||
        (status = counters_status(&context->pmu, sampling->result)) != STATUS_OK)
        return status;
    if (sampling->sampler.missed && !sampling->sampler.interrupts)
        return log_error(STATUS_UNAVAILABLE,
                         "the counter overflowed and no interrupt came: this machine delivers no "
                         "PMI, so only counting works; `check` tells more");
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_COUNTER_SLOTS)
        if (!profile_collect(&profiles[pass->event[slot]], sampling))
            return log_out_of_memory("the merged samples");
    return STATUS_OK;
}

enum status profiler_run(struct context *context, struct workload *workload, uint64_t warm_ups,
                         const struct sample_options *options, struct profile **profiles)
{
    const struct plan *plan = &context->plan;
    struct sampling sampling = {
        .options = *options,
        .context = context,
        .workload = workload,
        .stack = workload_stack(workload, &context->thread),
        .periods = SCRATCH_ARRAY(uint64_t, plan->count),
    };

    *profiles = SCRATCH_ARRAY(struct profile, plan->count);
    if (!*profiles || !sampling.periods)
        return log_out_of_memory("the profiles");
    enum status status = plan_for_sampling(context);

    if (status != STATUS_OK || (status = find_periods(&sampling, warm_ups)) != STATUS_OK)
        return status;
    begin_profiles(&sampling, *profiles);
    for (size_t pass = 0; pass < plan->pass_count && status == STATUS_OK; pass++)
        status = sample_pass(&sampling, &plan->passes[pass], *profiles);
    return status;
}
