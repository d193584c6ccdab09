/* Every name of a CPU. */
#include "../registers.h"
#include "internal/parser.h"

/* In the order of enum pmu_generic. */
static const char generic_descriptions[PMU_GENERIC_EVENTS][48] = {
    "Instructions retired",
    "Core clock cycles while not halted",
    "Cycles at the nominal clock rate",
    "Requests to the last-level cache",
    "Requests that missed the last-level cache",
    "Branches retired",
    "Mispredicted branches retired",
    "Bus or crystal clock cycles while not halted",
    "Cycles in which the front end issued nothing",
    "Cycles in which the back end executed nothing",
};

/* A name that several have is listed once, and keeps its place when more tables are loaded. */
static const uint8_t listing_order[PMU_SOURCES] = {PMU_SOURCE_LIBPFM, PMU_SOURCE_OWN,
                                                   PMU_SOURCE_LISTS};

struct listing {
    struct pmu_parser parser;
    void (*each)(void *context, const struct pmu_named_event *event);
    void *context;
};

static void visit_table(struct pmu_located_table own, pmu_name_visitor *visit, void *context)
{
    const struct pmu_event_tables *tables = own.all;
    const struct pmu_table *table = own.table;
    char name[PMU_NAME_SIZE];
    struct pmu_named_event named = {.name = name, .kind = "vendor"};

    for (unsigned i = 0; table && i < table->count; i++) {
        const struct pmu_table_entry *event = pmu_table_event(tables, table, i);

        for (unsigned mask = event->needs_mask; mask <= event->masks; mask++) {
            PMU_FORMAT(name, sizeof name, mask ? "{0}.{1}" : "{0}",
                       pmu_tables_text(tables, event->name),
                       pmu_tables_text(tables, event[mask].name));
            named.description = pmu_tables_text(tables, event[mask].description);
            visit(context, &named, table->source);
        }
    }
}

void pmu_visit_names(const struct pmu_parser *parser, pmu_name_visitor *visit, void *context)
{
    char name[PMU_NAME_SIZE];
    struct pmu_named_event named = {.kind = "generic"};

    for (unsigned generic = 0; generic < PMU_GENERIC_EVENTS; generic++) {
        named.name = pmu_generic_name(generic);
        named.description = generic_descriptions[generic];
        visit(context, &named, PMU_SOURCES);
    }
    named.name = "tsc";
    named.description = "Ticks of the time-stamp counter";
    visit(context, &named, PMU_SOURCES);

    named.name = name;
    named.kind = "cache";
    for (unsigned index = 0; index < PMU_CACHE_EVENTS; index++) {
        named.description = pmu_cache_name(index, name);
        visit(context, &named, PMU_SOURCES);
    }
    for (size_t i = 0; i < PMU_SOURCES; i++)
        visit_table(pmu_own_table(parser, listing_order[i]), visit, context);
}

static void list_name(void *context, struct pmu_named_event *named, unsigned source)
{
    struct listing *listing = context;
    struct pmu_parser *parser = &listing->parser;
    struct pmu_spec spec;

    parser->item = pmu_span_of(named->name);
    for (size_t i = 0; source < PMU_SOURCES && listing_order[i] != source; i++)
        if (pmu_known_from(parser, listing_order[i], parser->item))
            return;
    pmu_clear_spec(&spec);
    if (pmu_apply_name(parser, parser->item, &spec) &&
        pmu_spec_to_event(parser, &spec, PMU_RING_ALL, &named->event) &&
        (named->event.status != PMU_NOT_SUPPORTED || named->event.extra_msr == PMU_MSR_AMD_L3_CTL0))
        listing->each(listing->context, named);
}

void pmu_list_events(const struct pmu_caps *caps, const struct pmu_event_tables *tables,
                     void (*each)(void *context, const struct pmu_named_event *event),
                     void *context)
{
    struct pmu_parse_error error;
    struct listing listing = {{.caps = caps, .tables = tables, .error = &error}, each, context};

    pmu_visit_names(&listing.parser, list_name, &listing);
}
