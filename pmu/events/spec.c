/* From a name to a specification, and from a specification to an event. */
#include "../registers.h"
#include "internal/parser.h"

#define SELECT_RINGS (PMU_SELECT_USR | PMU_SELECT_OS)

/* perf's other names for generic events. */
static const char aliases[] =
    "cpu-cycles branch-instructions idle-cycles-frontend idle-cycles-backend";
static const uint8_t aliased[] = {PMU_CYCLES, PMU_BRANCHES, PMU_STALLED_FRONTEND,
                                  PMU_STALLED_BACKEND};

/* perf's events that cannot be counted here, with one entry for each of `absence_reasons`. */
static const char absent[] =
    "task-clock|cpu-clock|duration_time|user_time|system_time "
    "page-faults|faults|minor-faults|major-faults|alignment-faults|emulation-faults|"
    "context-switches|cs|cpu-migrations|migrations|cgroup-switches|dummy|bpf-output "
    "topdown-retiring|topdown-bad-spec|topdown-fe-bound|topdown-be-bound|topdown-heavy-ops|"
    "topdown-br-mispredict|topdown-fetch-lat|topdown-mem-bound|topdown-total-slots|"
    "topdown-slots-issued|topdown-slots-retired|topdown-fetch-bubbles|topdown-recovery-bubbles "
    "mem-loads-aux "
    "tx-start|tx-commit|tx-abort|tx-capacity|tx-conflict|tx-capacity-read|tx-capacity-write|"
    "el-start|el-commit|el-abort|el-capacity|el-conflict|el-capacity-read|el-capacity-write|"
    "cycles-t|cycles-ct "
    "aperf|mperf|pperf|smi|irperf|cpu_thermal_margin|energy-pkg|energy-cores|energy-ram|energy-gpu|"
    "energy-psys";
static const char absence_reasons[][80] = {
    "it is a clock of the operating system's: count tsc or ref-cycles",
    "it is a software event, and there is no operating system to raise it",
    "only `stat` reads it, from the top-down register of Ice Lake and later cores",
    "it only helps mem-loads, which adds it where the CPU needs it",
    "it is Linux's name for a TSX event: use the vendor's name",
    "it is not in the core's PMU: `bench -msr_config` reads such registers",
};

void pmu_clear_spec(struct pmu_spec *spec)
{
    pmu_zero(spec, sizeof *spec);
    spec->generic = PMU_NOT_GENERIC;
}

void pmu_apply_generic(const struct pmu_caps *caps, enum pmu_generic generic, struct pmu_spec *spec)
{
    struct pmu_event event;

    pmu_event_generic(caps, generic, PMU_RING_ALL, &event);
    spec->generic = generic;
    spec->select = event.select;
}

/* Returns false, with no error written, unless `name` is known without the tables. */
static bool apply_built_in(const struct pmu_caps *caps, struct pmu_span name, struct pmu_spec *spec)
{
    int alias = pmu_word_index(name, aliases), absence = pmu_word_index(name, absent);
    unsigned generic = alias < 0 ? 0 : aliased[alias];

    while (alias < 0 && generic < PMU_GENERIC_EVENTS &&
           pmu_word_index(name, pmu_generic_name(generic)) < 0)
        generic++;
    if (generic < PMU_GENERIC_EVENTS)
        pmu_apply_generic(caps, generic, spec);
    else if (absence >= 0)
        spec->unsupported = absence_reasons[absence];
    else if (pmu_word_index(name, "tsc") >= 0)
        spec->tsc = true;
    else if (pmu_apply_memory_event(caps, name, spec))
        return true;
    else if (pmu_span_empty(name) || pmu_lower(*name.start) != 'r')
        return pmu_apply_cache(caps, name, spec);
    else
        return pmu_span_number((struct pmu_span){name.start + 1, name.end}, 16, &spec->select);
    return true;
}

static bool has_upper_case(struct pmu_span text)
{
    while (text.start < text.end && pmu_lower(*text.start) == *text.start)
        text.start++;
    return !pmu_span_empty(text);
}

/* Why a name that no table has is nonetheless one of perf's, or NULL. */
static const char *outside_the_core(const struct pmu_parser *parser, struct pmu_span text)
{
    struct pmu_span first = pmu_span_before(text, ":");
    struct pmu_span second =
        pmu_span_before((struct pmu_span){first.end + (first.end < text.end), text.end}, ":");
    struct pmu_match match;
    uint64_t number;

    pmu_match_vendor(parser, text, &match);
    if (match.from.table)
        return NULL;
    if (pmu_word_index(pmu_span_before(first, "_"), "unc") == 0)
        return "it is an uncore event: `bench -msr_config` reads such counters";
    if (pmu_span_empty(second))
        return NULL;
    if (pmu_span_number(first, 10, &number))
        return "Linux's PMU numbers mean nothing here: write a raw code";
    /* libpfm4's names are in upper case, and a vendor's has a dot. */
    if (pmu_is_modifiers(second) || has_upper_case(first) ||
        pmu_span_before(first, ".").end < first.end)
        return NULL;
    return "it is a tracepoint, and there is no operating system to raise it";
}

bool pmu_apply_name(const struct pmu_parser *parser, struct pmu_span text, struct pmu_spec *spec)
{
    struct pmu_span name = pmu_span_before(text, ":");

    if (spec->name.start)
        return pmu_parse_fail(parser, PMU_PARSE_SECOND_NAME, text);
    spec->name = name;
    if (apply_built_in(parser->caps, name, spec))
        return pmu_apply_suffixes(parser, (struct pmu_span){name.end, text.end}, spec);

    const char *reason = outside_the_core(parser, text);

    if (reason)
        spec->unsupported = reason;
    return reason ||
           (pmu_apply_vendor(parser, &text, spec) && pmu_apply_suffixes(parser, text, spec));
}

static void mark_substitute(struct pmu_event *event, const char *note)
{
    if (note && event->status == PMU_COUNTED) {
        event->status = PMU_SUBSTITUTE;
        event->note = note;
    }
}

static void make_event(const struct pmu_caps *caps, const struct pmu_spec *spec, uint64_t select,
                       unsigned rings, struct pmu_event *event)
{
    if (spec->tsc) {
        pmu_event_tsc(event);
        event->rings = rings;
    } else if (spec->generic != PMU_NOT_GENERIC) {
        pmu_event_generic(caps, spec->generic, rings, event);
    } else {
        pmu_event_raw(caps, select, rings, event);
        return;
    }
    if (event->status == PMU_NOT_SUPPORTED)
        return;
    if (event->slots & PMU_CLOCK_SLOTS) {
        if (select || (spec->tsc && rings != PMU_RING_ALL && spec->rings))
            pmu_event_unsupported(event, "it is read from a clock, which has no filters");
    } else if (select != spec->select) {
        const char *substitute = event->status == PMU_SUBSTITUTE ? event->note : NULL;

        pmu_event_raw(caps, select, rings, event);
        mark_substitute(event, substitute);
    }
}

static void set_filter(const struct pmu_spec *spec, struct pmu_event *event)
{
    uint64_t value = spec->has_filter ? spec->filter : spec->extra;
    uint32_t msr = event->extra_msr;

    if (msr == PMU_MSR_OFFCORE_RSP1)
        msr = PMU_MSR_OFFCORE_RSP0;
    if (msr && (!spec->filter_msr || spec->filter_msr == msr)) {
        if (value || spec->has_filter)
            event->extra_value = value;
    } else if (value) {
        pmu_event_unsupported(event, "this CPU has no such filter register for this event");
    }
}

bool pmu_spec_to_event(const struct pmu_parser *parser, const struct pmu_spec *spec,
                       unsigned default_rings, struct pmu_event *event)
{
    const struct pmu_table_entry *entry = spec->entry;
    uint64_t select = (spec->select & ~spec->term_fields) | spec->term_values;
    unsigned coded_rings = (unsigned)((select & SELECT_RINGS) / PMU_SELECT_USR);
    unsigned rings = spec->rings ? spec->rings : coded_rings ? coded_rings : default_rings;
    uint8_t umask = (uint8_t)((spec->term_values & PMU_SELECT_UMASK) >> 8);
    char refused[PMU_NUMBER_SIZE], allowed[PMU_NUMBER_SIZE];

    if (spec->excluded_rings)
        rings = PMU_RING_ALL & ~spec->excluded_rings;
    if (!rings)
        return pmu_parse_fail(parser, PMU_PARSE_NO_RING, parser->item);
    if (entry && umask & ~entry->umask_bits)
        return pmu_parse_fail_with(
            parser, PMU_PARSE_UMASK_REFUSED, spec->name,
            pmu_format_number(refused, umask & ~entry->umask_bits, PMU_HEXADECIMAL, 0),
            pmu_format_number(allowed, entry->umask_bits, PMU_HEXADECIMAL, 0));

    make_event(parser->caps, spec, select, rings, event);
    if (entry && entry->of_l3) {
        pmu_event_unsupported(event, "it is an event of the L3 cache, which the core cannot count");
        event->select = select;
        event->extra_msr = PMU_MSR_AMD_L3_CTL0;
    }
    /* A `P` may come to nothing, which an event that is precise by nature may not. */
    if (spec->precision && (spec->precision < PMU_MOST_PRECISE || !event->precision))
        event->precision = spec->precision;
    if (spec->needs_precision && event->precision % PMU_MOST_PRECISE == 0)
        event->precision = 1;
    if (event->precision % PMU_MOST_PRECISE && event->status != PMU_NOT_SUPPORTED &&
        !(parser->caps->features & PMU_TAKES_PRECISE_EVENTS))
        pmu_event_unsupported(event, "it asks for PEBS or IBS, so it can only be sampled");
    if (spec->unsupported)
        pmu_event_unsupported(event, spec->unsupported);
    if (event->status == PMU_NOT_SUPPORTED)
        return true;
    mark_substitute(event, spec->substitute);
    if (!event->note)
        event->note = spec->caveat;
    if (entry) {
        /* Where a list contradicts the CPU's own constraints, those stand, as they do in Linux. */
        if (event->slots & entry->counters)
            pmu_event_restrict(event, entry->counters);
        event->alone |= entry->alone;
    }
    set_filter(spec, event);
    return true;
}
