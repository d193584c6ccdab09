#include "kernel/report/profile.h"

#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/report/noise.h"
#include "kernel/report/stat.h"

/* So that a profile fits one screen. */
#define MOST_ROWS 15

static void warn(const struct profile *profile)
{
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

static void print_table(const struct hotspots *hot, uint64_t samples, bool chains)
{
    uint64_t rest = samples;

    if (!samples) {
        log_text("   no samples: the workload has fewer events than the period\n\n");
        return;
    }
    log_text("%9s%s %12s  %s\n", "Self", chains ? " Children" : "", "Samples", "Function");
    for (size_t i = 0; i < hot->count && i < MOST_ROWS; i++) {
        const struct hotspot *function = &hot->functions[i];

        log_text("%8s%%", share(function->self, samples).text);
        if (chains)
            log_text("%8s%%", share(function->inclusive, samples).text);
        log_text(" %'12lu  %s\n", function->self, name_of(function));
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
        json_number("samples", hot->functions[i].self);
        json_decimal("percent", share(hot->functions[i].self, profile->samples).text);
        json_end();
    }
}

static void print_heading(const struct record_result *result, const struct profile *profile)
{
    const struct pmu_placement *placement = profile->placement;

    log_text("\n Samples of %s", profile->name);
    if (placement->status == PMU_SUBSTITUTE)
        log_text(" (substitute: %s)", placement->note);
    log_text(" for '%s' (%s%s", result->title, machine_origin(),
             is_modelled(profile->event->generic) ? ", modelled" : "");
    if (result->per_cpu)
        log_text(", CPU %u", profile->cpu);
    log_text("):\n %'lu samples, period %'lu, %'lu lost, %'lu stray\n noise: ", profile->samples,
             profile->period, profile->lost, profile->stray);
    report_noise_text(&profile->noise);
    log_text("\n");
}

/* Those profiles that are `stride` apart in the list, from `first` on, or only that one for 0. */
static bool rank(const struct record_result *result, const struct profile *first, size_t stride,
                 struct hotspots *hot, uint64_t *samples)
{
    size_t index = 0;

    if (!hotspots_create(hot, result->workload))
        return false;
    *samples = 0;
    for (const struct profile *each = first; each && (stride || !index); each = each->next) {
        if (index++ % max_u64(stride, 1) == 0) {
            hotspots_add(hot, each);
            *samples += each->samples;
        }
    }
    hotspots_rank(hot);
    return true;
}

/* The tables need no more memory than the one that report_profiles() has had already. */
static void report_one(const struct record_result *result, const struct profile *profile)
{
    struct hotspots hot;
    uint64_t samples;

    if (!pmu_is_placed(profile->placement)) {
        log_note("%s cannot be sampled on CPU %u: %s", profile->name, profile->cpu,
                 profile->placement->note);
    } else if (rank(result, profile, 0, &hot, &samples)) {
        report_profile_records(profile);
        function_records(&hot, profile);
        warn(profile);
        print_heading(result, profile);
        print_table(&hot, samples, profile->chains);
    }
}

static void report_total(const struct record_result *result, const struct profile *first)
{
    struct hotspots hot;
    uint64_t samples;

    if (!rank(result, first, result->events, &hot, &samples) || !samples)
        return;
    log_text("\n Samples of %s in total, over all CPUs: %'lu\n\n", first->name, samples);
    print_table(&hot, samples, first->chains);
}

enum status report_profiles(const struct record_result *result)
{
    struct memory_mark mark = memory_mark();
    struct hotspots seen;
    uint64_t samples;
    size_t count = 0;

    if (!rank(result, result->profiles, 1, &seen, &samples))
        return log_out_of_memory("the table of functions");
    report_object_records(&seen);
    for (const struct profile *each = result->profiles; each; each = each->next, count++) {
        memory_release(mark);
        report_one(result, each);
    }
    const struct profile *first = result->profiles;

    for (size_t i = 0; count > result->events && i < result->events; i++, first = first->next) {
        memory_release(mark);
        report_total(result, first);
    }
    return STATUS_OK;
}
