#include "kernel/sample/profiler.h"

#include "kernel/log/log.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/measure.h"
#include "kernel/measure/region_counts.h"
#include "kernel/sample/period.h"
#include "kernel/sample/trial.h"
#include "kernel/workload/team.h"

#define FEWEST_TO_JUDGE 100
#define SHORTEST_CHOSEN 2

/* IBS interrupts for every period of ops, however rare the event is among them. */
#define SHORTEST_CHOSEN_FOR_IBS 1000

/* What one function calls of another is in it twice. */
static uint64_t events_to_sample(const struct measurement *counted, size_t event)
{
    uint64_t events = counted->region_count ? 0 : statistics_mean(&counted->counts[event].value);

    for (size_t i = 0; i < counted->region_count; i++)
        events += statistics_mean(&counted->regions[i].counts[event].value);
    return events;
}

/* The functions are taken to have their share of the time. */
static uint64_t ticks_to_sample(const struct measurement *counted, size_t event)
{
    uint128_t ticks = statistics_mean(&counted->elapsed);
    uint64_t in_all = max_u64(statistics_mean(&counted->counts[event].value), 1);

    return counted->region_count ? ticks * events_to_sample(counted, event) / in_all : ticks;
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

static uint64_t given_period(const struct profiler *profiler, size_t event)
{
    uint64_t in_event = profiler->sampling.context->plan.periods[event];

    return in_event ? in_event : profiler->sampling.options.period;
}

/* A team's CPUs get one period, from their total, so that their samples can be added up. */
static void choose_period(struct profiler *profiler, size_t event, uint64_t events, uint64_t ticks)
{
    struct profile *profile = &profiler->profiles[event];
    uint64_t given = given_period(profiler, event), hertz = profile->options.hertz;
    uint64_t shortest = profile->facility == PMU_IBS ? SHORTEST_CHOSEN_FOR_IBS : SHORTEST_CHOSEN;
    uint64_t period = given ? given : period_choose(events, ticks, hertz, shortest);

    profile->asked_period = given || hertz ? period : 0;
    profile->period = sampling_clamp_period(profiler->sampling.context, profile->event, period);
}

static void start_profiles(struct profiler *profiler, const struct measurement *counted,
                           const struct measurement *total)
{
    const struct context *context = profiler->sampling.context;
    const struct plan *plan = &context->plan;

    for (size_t i = 0; i < plan->count; i++) {
        profiler->profiles[i] = (struct profile){
            .cpu = context->cpu,
            .name = plan->names[i],
            .event = &plan->events[i],
            .status = counted->counts[i].status,
            .note = counted->counts[i].note,
            .is_refused = count_is_refused(&counted->counts[i]),
            .options = profiler->sampling.options,
            .facility = facility_for(context, &plan->events[i]),
            .data = pmu_precise_data(&context->precise, &plan->events[i]),
            .tells_mispredictions = context->lbr.tells_mispredictions,
            .events = events_to_sample(counted, i),
        };
        choose_period(profiler, i, events_to_sample(total, i), ticks_to_sample(total, i));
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
        if (!given_period(lead, i))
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

/* The last overflow may still have been on its way at the stop. Anything more was lost. */
static enum status check_delivery(const struct profiler *profiler, enum delivery in_trial)
{
    const struct sampling *sampling = &profiler->sampling;
    const struct sampling_figures *figures = &sampling->figures;
    uint64_t served = figures->overflows + figures->skipped, due = figures->total / figures->period;
    bool could_block = profiler->workload->privileged_code.end && in_trial != DELIVERY_NONE;
    bool were_lost = figures->missed && due > served + 1;
    bool were_held = sampling->options.by_vector && in_trial == DELIVERY_PROMPT &&
                     figures->skipped > figures->overflows;

    if (sampling_facility(sampling) == PMU_PEBS && figures->missed)
        return log_error(STATUS_UNAVAILABLE,
                         "PEBS stopped after %'lu of %'lu samples: this machine loses its records "
                         "or their interrupt, so leave out :p; `check` tells more",
                         served, due);
    if (could_block && (were_lost || were_held))
        return log_error(STATUS_FAILED,
                         "only %'lu of %'lu overflows brought an interrupt: does %s change the "
                         "APIC, CR8 or the interrupt flag? If not, `check` tests the machine",
                         figures->overflows, due, profiler->workload->name);
    if (figures->missed && !figures->overflows && in_trial <= DELIVERY_NONE)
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
        period = period_without_small_factor(period);
    sampling->period =
        sampling_clamp_period(context, sampling->event, period + profiler->cost.per_sample);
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

static bool counts_only_with_pebs(const struct pmu_event *event)
{
    return event->extra_msr == PMU_MSR_PEBS_LD_LAT;
}

static enum status collect(struct profiler *profiler)
{
    const struct sampling *sampling = &profiler->sampling;
    const struct sampling_figures *figures = &sampling->figures;
    const struct sampling_cost *cost = &profiler->cost;
    struct profile *profile = profiler->profile;
    size_t functions = profiler->workload->regions->count;
    enum status status = counters_status(&sampling->context->pmu, sampling->result);

    if (status != STATUS_OK || (status = check_delivery(profiler, cost->delivery)) != STATUS_OK)
        return status;
    if (!profile_collect(profile, sampling))
        return log_out_of_memory("the merged samples");
    /* The counter has seen the breakpoints too. One function's events were counted before. */
    profile->is_sparse = functions == 1 && is_sparse(profile);
    if (profile->facility == PMU_IBS || functions > 1 ||
        (functions && counts_only_with_pebs(profile->event)))
        profile->events = (profile->samples + profile->lost) * profile->period;
    else if (!functions)
        profile->events = pmu_less_overhead(figures->total,
                                            cost->per_run + figures->overflows * cost->per_sample);
    return STATUS_OK;
}

static enum status run_team(struct profiler *lead)
{
    return workload_run_once(lead->workload, &lead->sampling.context->thread, sample_call, lead);
}

/* The warm-up could not count such an event, so a run with the longest period does. */
static enum status choose_period_with_pebs(struct profiler *lead, size_t event)
{
    uint64_t events = 0, ticks = 0;

    FOR_EACH_PROFILER (each, lead)
        each->sampling.first_period = each->sampling.period = UINT64_MAX;

    enum status status = run_team(lead);

    FOR_EACH_PROFILER (each, lead) {
        events += each->sampling.figures.total;
        ticks += each->sampling.stop_tsc - each->sampling.start_tsc;
    }
    FOR_EACH_PROFILER (each, lead)
        choose_period(each, event, events, ticks);
    return status;
}

static enum status sample_event(struct profiler *lead, size_t event)
{
    enum status status = STATUS_OK;

    FOR_EACH_PROFILER (each, lead) {
        const struct plan *plan = &each->sampling.context->plan;

        if (!profile_was_sampled(&each->profiles[event]))
            return STATUS_OK;
        each->profile = &each->profiles[event];
        each->sampling.event = &plan->events[event];
        each->sampling.pass = &plan->passes[plan->placements[event].pass];
    }
    if (counts_only_with_pebs(lead->sampling.event) && !given_period(lead, event))
        status = choose_period_with_pebs(lead, event);
    FOR_EACH_PROFILER (each, lead) {
        if (status != STATUS_OK)
            return status;
        team_visit(&each->sampling.context->thread, load_period, each);
        status = each->status;
    }
    if (status == STATUS_OK)
        status = run_team(lead);
    FOR_EACH_PROFILER (each, lead)
        if (status == STATUS_OK)
            status = collect(each);
    return status;
}

static struct sampling sampling_for(struct context *context, const struct workload *workload,
                                    struct sample_options options)
{
    options.buffer_size = align_down(options.buffer_size, sizeof(uint64_t));
    options.buffer = options.buffers[context->thread.index];
    return (struct sampling){.options = options, .context = context, .workload = workload};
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
