#include "kernel/report/list.h"

#include "arch/smp.h"
#include "kernel/machine/cpu_set.h"
#include "kernel/measure/countable.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/plan.h"
#include "kernel/report/info.h"
#include "kernel/request/command.h"
#include "lib/string.h"
#include "pmu/counter.h"

struct listing {
    const char *pattern;
    uint64_t cpu;
    const struct pmu_caps *caps;
    size_t events, workloads;
};

#define OPTIONS struct listing
#include "kernel/commands/list.def"

static void list_event(void *context, const struct pmu_named_event *named)
{
    struct listing *listing = context;
    struct pmu_named_event checked = *named;

    if (!name_matches(named->name, listing->pattern) && !same_name(named->kind, listing->pattern))
        return;
    if (listing->events++ == 0)
        report_list_heading("Events");
    countable_check(listing->caps, &checked.event);
    report_listed_event(&checked);
}

/* The image adds this one to the library's. */
static void list_duration(struct listing *listing)
{
    struct pmu_named_event named = {.name = DURATION_EVENT,
                                    .kind = "generic",
                                    .description = "Nanoseconds, by the time-stamp counter"};

    pmu_event_tsc(&named.event);
    list_event(listing, &named);
}

static void list_events(void *context)
{
    struct listing *listing = context;
    struct pmu pmu;

    listing->caps = &pmu.caps;
    counters_open(&pmu, false);
    report_pmu_if_new(&pmu);
    if (pmu_cause_text(&pmu))
        log_note("only times can be counted here: %s", pmu_cause_text(&pmu));
    pmu_list_events(&pmu.caps, &pmu_vendor_tables, list_event, listing);
    list_duration(listing);
    counters_close(&pmu);
    listing->caps = NULL;
}

static void list_workloads(struct listing *listing)
{
    for (const struct builtin *builtin = builtins; builtin->name; builtin++) {
        if (!name_matches(builtin->name, listing->pattern) &&
            !same_name("workloads", listing->pattern))
            continue;
        if (listing->workloads++ == 0)
            report_list_heading("Workloads");
        report_listed_workload(builtin);
    }
}

static enum status run_list(int argc, char **argv)
{
    struct listing listing = {.pattern = ""};
    struct problem problem;
    int first = options_parse(&list_usage, argc, argv, &listing, &problem);

    if (first < 0 || !cpu_require(listing.cpu, &problem))
        return log_bad_request(&problem);
    if (argc - first > 1)
        return log_error(STATUS_BAD_REQUEST, "list takes one pattern, so '%.60s' is too many",
                         argv[first + 1]);
    if (first < argc)
        listing.pattern = argv[first];
    smp_call(listing.cpu, list_events, &listing);
    list_workloads(&listing);
    if (!listing.events && !listing.workloads)
        log_note("no event or workload matches '%.100s'", listing.pattern);
    return STATUS_OK;
}

COMMAND(list, run_list);
