#include "kernel/report/list.h"

#include "arch/smp.h"
#include "kernel/machine/cpu_set.h"
#include "kernel/measure/countable.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/plan.h"
#include "kernel/metric/metrics.h"
#include "kernel/report/info.h"
#include "kernel/request/command.h"
#include "lib/libc.h"
#include "lib/string.h"
#include "pmu/counter.h"

struct listing {
    const char *pattern;
    uint64_t cpu;
    struct pmu *pmu;
    size_t events, metrics, workloads;
    enum status status;
};

#define OPTIONS struct listing
#include "kernel/commands/list.def"

/* False unless it is one, and this machine can read it. */
static bool adopt_side_event(const struct listing *listing, struct pmu_named_event *named)
{
    struct pmu_event_label label = {.spelt = named->name, .spelt_length = strlen(named->name)};
    struct side_event side;

    if (!side_recognise(&side, &named->event, &label) ||
        side_lack(&side, &named->event, listing->pmu))
        return false;
    named->event = (struct pmu_event){.select = named->event.select, .status = PMU_COUNTED};
    return true;
}

static void list_event(void *context, const struct pmu_named_event *named)
{
    struct listing *listing = context;
    struct pmu_named_event checked = *named;

    if (!name_matches(named->name, listing->pattern) && !same_name(named->kind, listing->pattern))
        return;
    if (named->event.status == PMU_NOT_SUPPORTED && !adopt_side_event(listing, &checked))
        return;
    if (listing->events++ == 0)
        report_list_heading("Events");
    countable_check(&listing->pmu->caps, &checked.event);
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

static void list_sides(struct listing *listing, enum side_kind kind, const char *description)
{
    struct pmu_named_event named = {
        .kind = "generic", .description = description, .event.status = PMU_NOT_SUPPORTED};

    for (unsigned i = 0; (named.name = side_name(kind, i)); i++)
        list_event(listing, &named);
}

static void list_metric(void *context, const struct listed_metric *metric, const char *unit)
{
    struct listing *listing = context;
    const char *pattern = listing->pattern;

    if (!name_matches(metric->name, pattern) && !same_name("metrics", pattern) &&
        !same_name("metric", pattern) && !metric_is_in_group(metric, pattern))
        return;
    if (listing->metrics++ == 0)
        report_list_heading("Metrics");
    report_listed_metric(metric, unit);
}

static void list_events(void *context)
{
    struct listing *listing = context;
    struct pmu pmu;
    struct problem problem;

    listing->pmu = &pmu;
    counters_open(&pmu, false);
    report_pmu_if_new(&pmu);
    if (pmu_cause_text(&pmu))
        log_note("only times can be counted here: %s", pmu_cause_text(&pmu));
    pmu_list_events(&pmu.caps, tables.events, list_event, listing);
    list_duration(listing);
    list_sides(listing, SIDE_TOPDOWN, "Issue slots of this kind, from PERF_METRICS");
    list_sides(listing, SIDE_ENERGY, "Joules, from RAPL's meter");
    if (!metrics_list(&pmu.caps, list_metric, listing, &problem))
        listing->status = log_bad_request(&problem);
    counters_close(&pmu);
    listing->pmu = NULL;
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

    if (first < 0 || !cpu_require(listing.cpu, &problem) || !tables_open(&problem))
        return log_bad_request(&problem);
    if (argc - first > 1)
        return log_error(STATUS_BAD_REQUEST, "list takes one pattern, so '%.60s' is too many",
                         argv[first + 1]);
    if (first < argc)
        listing.pattern = argv[first];
    smp_call(listing.cpu, list_events, &listing);
    list_workloads(&listing);
    if (!listing.events && !listing.metrics && !listing.workloads)
        log_note("no event or workload matches '%.100s'", listing.pattern);
    return listing.status;
}

COMMAND(list, run_list);
