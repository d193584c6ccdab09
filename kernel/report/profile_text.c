#include "kernel/report/profile.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/report/noise.h"
#include "kernel/report/stat.h"

/* So that a profile fits one screen. */
#define MOST_ROWS 15

static void warn(const struct profile *profile)
{
    if (profile->note && profile->status == PMU_COUNTED)
        log_note("%s: %s", profile->name, profile->note);
    if (profile->options.with_data && profile->data != PMU_DATA_IN_FULL)
        log_note("%s: its samples have no %s: mem-loads has all that this CPU tells", profile->name,
                 profile->data == PMU_NO_DATA ? "data address" : "latency");
    if (profile->throttled)
        log_note("%s: throttled to a period of %'lu, as a shorter one would be an interrupt storm",
                 profile->name, profile->period);
    else if (profile->asked_period && profile->period != profile->asked_period)
        log_note("%s: this CPU does not allow a period of %'lu, so it is %'lu", profile->name,
                 profile->asked_period, profile->period);
    if (profile->lost)
        log_note("%s: the buffer filled and %'lu samples were lost: raise the period or --buffer",
                 profile->name, profile->lost);
    if (profile->skipped)
        log_note("%s: %'lu periods passed with no sample, because interrupts came late",
                 profile->name, profile->skipped);
    if (profile->is_sparse)
        log_note("%s: the function's calls are so short that many samples fell into its "
                 "breakpoints, and were dropped",
                 profile->name);
    if (profile->missed)
        log_note("%s: the counter's last overflow brought no interrupt, so samples may be missing",
                 profile->name);
}

static struct ratio_text share(uint64_t part, uint64_t samples)
{
    return format_ratio((uint128_t)part * 100, samples, 2);
}

static const char *name_of(const struct hotspot *function)
{
    return function->symbol ? function->symbol->name : "[unknown]";
}

static void print_table(const struct hotspots *hot, const struct profile *profile)
{
    uint64_t samples = hot->samples, rest = samples;
    bool chains = samples_have_chains(&profile->options);

    if (!samples) {
        log_text("   no samples%s\n\n", profile->facility == PMU_IBS
                                            ? ": no op that IBS tagged had the event"
                                        : profile->events < profile->period
                                            ? ": the workload has fewer events than the period"
                                            : "");
        return;
    }
    log_text("%9s%s %12s  %s\n", "Self", chains ? " Children" : "", "Samples", "Function");
    for (size_t i = 0; i < hot->count && i < MOST_ROWS; i++) {
        const struct hotspot *function = &hot->functions[i];

        log_text("%8s%%", share(function->self, samples).text);
        if (chains)
            log_text("%8s%%", share(function->inclusive, samples).text);
        log_text(" %'12lu  %s", function->self, name_of(function));
        if (function->object && function->object->path)
            log_text(" (%s)", function->object->name);
        log_text("\n");
        rest -= function->self;
    }
    if (rest)
        log_text("%8s%%%*s %'12lu  [other functions]\n", share(rest, samples).text, chains ? 9 : 0,
                 "", rest);
    log_text("\n");
}

static void function_records(const struct hotspots *hot, const struct profile *profile)
{
    for (size_t i = 0; i < hot->count && i < MOST_ROWS; i++) {
        log_result("function");
        json_number("cpu", profile->cpu);
        json_string("event", profile->name);
        json_string("name", name_of(&hot->functions[i]));
        json_string("object", hot->functions[i].object ? hot->functions[i].object->name : NULL);
        json_number("samples", hot->functions[i].self);
        json_decimal("percent", share(hot->functions[i].self, profile->samples).text);
        json_end();
    }
}

static void print_heading(const struct record_result *result, const struct profile *profile)
{
    log_text("\n Samples of %s", profile->name);
    if (profile->status == PMU_SUBSTITUTE)
        log_text(" (substitute: %s)", profile->note);
    log_text(" for '%s' (%s%s", benchmark.name, machine_origin(),
             is_modelled(profile->event->generic) ? ", modelled" : "");
    if (profile->facility)
        log_text(", %s", profile->facility == PMU_PEBS ? "PEBS" : "IBS");
    if (result->per_cpu)
        log_text(", CPU %u", profile->cpu);
    log_text("):\n %'lu samples, period %'lu, %'lu lost, %'lu stray\n noise: ", profile->samples,
             profile->period, profile->lost, profile->stray);
    report_noise_text(&profile->noise);
    log_text("\n");
}

/* The tables need no more memory than the one that report_profiles() has had already. */
static void report_one(const struct record_result *result, const struct profile *profile)
{
    struct hotspots hot;

    if (!profile_was_sampled(profile)) {
        report_unsampled_record(profile);
        log_note("%s cannot be sampled on CPU %u: %s", profile->name, profile->cpu, profile->note);
    } else if (hotspots_create(&hot, result->workload)) {
        hotspots_add(&hot, profile);
        hotspots_rank(&hot);
        report_profile_records(profile);
        function_records(&hot, profile);
        warn(profile);
        print_heading(result, profile);
        print_table(&hot, profile);
    }
}

static void report_total(const struct record_result *result, size_t event)
{
    const struct profile *first = &result->profiles[0][event];
    struct hotspots hot;

    if (!hotspots_create(&hot, result->workload))
        return;
    for (size_t cpu = 0; cpu < result->cpus; cpu++)
        hotspots_add(&hot, &result->profiles[cpu][event]);
    hotspots_rank(&hot);
    if (!hot.samples)
        return;
    log_text("\n Samples of %s in total, over all CPUs: %'lu\n\n", first->name, hot.samples);
    print_table(&hot, first);
}

enum status report_profiles(const struct record_result *result)
{
    struct memory_mark mark = memory_mark();
    struct hotspots seen;

    if (!hotspots_create(&seen, result->workload))
        return log_out_of_memory("the table of functions");
    for (size_t cpu = 0; cpu < result->cpus; cpu++) {
        for (size_t event = 0; event < result->events; event++) {
            hotspots_add(&seen, &result->profiles[cpu][event]);
            hotspots_mention(&seen, &result->profiles[cpu][event]);
        }
    }
    hotspots_rank(&seen);
    report_object_records(&seen);
    for (size_t cpu = 0; cpu < result->cpus; cpu++) {
        for (size_t event = 0; event < result->events; event++) {
            memory_release(mark);
            report_one(result, &result->profiles[cpu][event]);
        }
    }
    for (size_t event = 0; result->cpus > 1 && event < result->events; event++) {
        memory_release(mark);
        report_total(result, event);
    }
    return STATUS_OK;
}
