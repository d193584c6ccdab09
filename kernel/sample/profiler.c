#include "kernel/sample/profiler.h"

#include "arch/apic.h"
#include "kernel/log/log.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/measure.h"
#include "kernel/measure/region_counts.h"
#include "kernel/sample/trial.h"
#include "kernel/workload/team.h"

#define FEWEST_TO_JUDGE 100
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

/* What one function calls of another is in it twice. */
static uint64_t events_to_sample(const struct measurement *counted, size_t event)
{
    uint64_t events = counted->region_count ? 0 : statistics_mean(&counted->counts[event].value);

    for (size_t i = 0; i < counted->region_count; i++)
        events += statistics_mean(&counted->regions[i].counts[event].value);
    return events;
}

/* One that gives about `hertz` samples a second or, if that is 0, DEFAULT_SAMPLES in all; fewer if
 * the run is short. */
static uint64_t choose_period(const struct measurement *counted, size_t event, uint64_t hertz)
{
    uint128_t events = events_to_sample(counted, event);
    uint64_t in_all = max_u64(statistics_mean(&counted->counts[event].value), 1);
    uint64_t ticks = statistics_mean(&counted->elapsed);

    /* The functions are taken to have their share of the time. */
    ticks = max_u64(counted->region_count ? events * ticks / in_all : ticks, 1);

    uint64_t samples = min_u64(ticks / FEWEST_TICKS_APART + 1, DEFAULT_SAMPLES);
    uint64_t period = hertz ? events * tsc_rate().hz / ticks / hertz : events / samples;

    return next_without_small_factor(max_u64(period, SHORTEST_CHOSEN));
}

/* One `record` on one CPU. A team's are an array. */
struct profiler {
    struct sampling sampling;
    struct workload *workload;
    uint64_t warm_ups;
    struct profile *profiles; /* by event */

    /* Of the event that is being sampled. */
    struct profile *profile;
    struct sampling_cost cost;
    enum status status;
};

#define FOR_EACH_PROFILER(each, lead)                                                              \
    for (struct profiler * (each) = (lead);                                                        \
         (each) < (lead) + (lead)->sampling.context->thread.team_size; (each)++)

/* A team's CPUs get one period, from their `total`, so that their samples can be added up. */
static void start_profiles(struct profiler *profiler, const struct measurement *counted,
                           const struct measurement *total)
{
    const struct sample_options *options = &profiler->sampling.options;
    const struct context *context = profiler->sampling.context;
    const struct plan *plan = &context->plan;

    for (size_t i = 0; i < plan->count; i++) {
        uint64_t given = plan->periods[i] ? plan->periods[i] : options->period;
        uint64_t period = given ? given : choose_period(total, i, options->hertz);

        profiler->profiles[i] = (struct profile){
            .cpu = context->cpu,
            .name = plan->names[i],
            .event = &plan->events[i],
            .status = counted->counts[i].status,
            .note = counted->counts[i].note,
            .is_refused = count_is_refused(&counted->counts[i]),
            .asked_period = given || options->hertz ? period : 0,
            .period = pmu_clamp_period(&context->pmu.caps, &plan->events[i], period),
            .chains = options->chains,
            .events = events_to_sample(counted, i),
        };
    }
}

static enum status check_functions(const struct measurement *total)
{
    for (const struct measurement *each = total->regions;
         each < total->regions + total->region_count; each++) {
        if (!each->calls)
            log_note(
                "the function '%s' was never called; it may have been inlined where it is used",
                each->region->name);
        else if (each->counts->status == PMU_NOT_COUNTED)
            return log_error(STATUS_FAILED, "the region '%s' is refused: %s", each->region->name,
                             each->counts->note);
    }
    return STATUS_OK;
}

/* Runs the warm-up. If a period must be chosen, the last run of that is counted: runs repeat
 * exactly, so it tells what rate a period gives, and none need change while samples are taken. */
static enum status warm_up(struct profiler *lead)
{
    struct context *context = lead->sampling.context;
    struct measurement *counted = SCRATCH_ARRAY(struct measurement, context->thread.team_size);
    struct measurement total = {0};
    uint64_t counted_runs = workload_has_regions(lead->workload);

    if (!counted)
        return log_out_of_memory("the counts");
    for (size_t i = 0; i < context->plan.count; i++)
        if (!context->plan.periods[i] && !lead->sampling.options.period)
            counted_runs = 1;
    enum status status =
        measure(context, lead->workload, lead->warm_ups - min_u64(lead->warm_ups, counted_runs),
                counted_runs, counted);

    if (status != STATUS_OK)
        return status;
    /* With the CPUs' times added up, -F is a rate for each of them. */
    if (!result_total(&total, counted, false, true))
        return log_out_of_memory("the counts");
    FOR_EACH_PROFILER (each, lead)
        start_profiles(each, &counted[each - lead], &total);
    return check_functions(&total);
}

/* Events that shared a run would each count the handler of the others' samples. */
enum status profiler_plan(struct plan *plan, const struct pmu_caps *caps)
{
    if (!apic_present())
        return log_error(STATUS_UNAVAILABLE, "sampling needs a local APIC, and there is none");
    for (size_t i = 0; i < plan->count; i++)
        pmu_event_for_sampling(caps, &plan->events[i]);
    enum status status = plan_a_pass_each(plan, caps);

    if (status != STATUS_OK || plan->pass_count)
        return status;
    return log_error(STATUS_UNAVAILABLE, "%s cannot be sampled on CPU %u: %s", plan->names[0],
                     cpu_current()->index, plan->placements[0].note);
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
static void load_period(void *argument)
{
    struct profiler *profiler = argument;
    struct sampling *sampling = &profiler->sampling;
    struct context *context = sampling->context;
    struct profile *profile = profiler->profile;
    uint64_t period = profile->period;

    profiler->status = trial_run(sampling, &period, &profiler->cost);
    if (profiler->status == STATUS_OK && !profiler->warm_ups)
        profiler->status = window_cool(&context->window, sampling->pass);
    profile->throttled = period != profile->period;
    if (profile->throttled)
        period = next_without_small_factor(period);
    sampling->period =
        pmu_clamp_period(&context->pmu.caps, sampling->event, period + profiler->cost.per_sample);
    profile->period = sampling->first_period = sampling->period - profiler->cost.per_sample;
}

static bool sample_call(void *lead, struct call *call)
{
    return sampling_run(&((struct profiler *)lead)[call->thread->index].sampling, call);
}

/* Whether over a quarter of the samples that are due fell into the probes. */
static bool is_sparse(const struct profile *profile)
{
    uint64_t due = profile->events / profile->period;

    return due >= FEWEST_TO_JUDGE && 4 * (profile->samples + profile->lost) < 3 * due;
}

static enum status collect(struct profiler *profiler)
{
    const struct sampling *sampling = &profiler->sampling;
    const struct pmu_sampled_counter *counter = sampling_counter(sampling);
    const struct sampling_cost *cost = &profiler->cost;
    struct profile *profile = profiler->profile;
    size_t functions = profiler->workload->regions->count;
    enum status status = counters_status(&sampling->context->pmu, sampling->result);

    if (status != STATUS_OK || (status = check_delivery(profiler, cost->delivery)) != STATUS_OK)
        return status;
    if (!profile_collect(profile, sampling, profiler->workload))
        return log_out_of_memory("the merged samples");
    /* The counter has seen the breakpoints too. One function's events were counted before. */
    profile->is_sparse = functions == 1 && is_sparse(profile);
    if (!functions)
        profile->events = pmu_less_overhead(counter->total,
                                            cost->per_run + counter->overflows * cost->per_sample);
    else if (functions > 1)
        profile->events = (profile->samples + profile->lost) * profile->period;
    return STATUS_OK;
}

static enum status sample_event(struct profiler *lead, size_t event)
{
    FOR_EACH_PROFILER (each, lead)
        if (!profile_was_sampled(&each->profiles[event]))
            return STATUS_OK;
    FOR_EACH_PROFILER (each, lead) {
        struct context *context = each->sampling.context;

        each->profile = &each->profiles[event];
        each->sampling.event = &context->plan.events[event];
        each->sampling.pass = &context->plan.passes[context->plan.placements[event].pass];
        team_visit(&context->thread, load_period, each);
        if (each->status != STATUS_OK)
            return each->status;
    }
    enum status status =
        workload_run_once(lead->workload, &lead->sampling.context->thread, sample_call, lead);

    FOR_EACH_PROFILER (each, lead)
        if (status == STATUS_OK)
            status = collect(each);
    return status;
}

static struct sampling sampling_for(struct context *context, const struct workload *workload,
                                    struct sample_options options)
{
    const struct thread *thread = &context->thread;

    options.buffer_size = align_down(options.buffer_size, sizeof(uint64_t));
    options.buffer = options.buffers[thread->index];
    return (struct sampling){
        .options = options,
        .context = context,
        .address_tag = &thread->address_tag,
        .stack = workload->user_mode ? (struct memory_range){0, LOWER_HALF_END} : thread->stack,
        .stack_is_paged = workload->user_mode,
        .is_switched = workload_has_regions(workload) || workload->switches_meter};
}

enum status profiler_run(struct context *lead, struct workload *workload, uint64_t warm_ups,
                         const struct sample_options *options, struct profile **profiles)
{
    struct profiler *profilers = SCRATCH_ARRAY(struct profiler, lead->thread.team_size);

    if (options->hertz && !tsc_rate().hz)
        return log_error(STATUS_UNAVAILABLE, "-F needs the TSC's rate, which is unknown: use -c");
    FOR_EACH_CONTEXT (context, lead) {
        unsigned index = context->thread.index;

        if (!profilers || !(profiles[index] = SCRATCH_ARRAY(struct profile, lead->plan.count)))
            return log_out_of_memory("the profiles");
        profilers[index] = (struct profiler){sampling_for(context, workload, *options), workload,
                                             warm_ups, .profiles = profiles[index]};
    }
    enum status status = warm_up(profilers);

    if (workload_has_regions(workload) && status == STATUS_OK)
        region_counts_follow(lead, workload);
    for (size_t i = 0; i < lead->plan.count && status == STATUS_OK; i++)
        status = sample_event(profilers, i);
    return status;
}
