/* Raw codes that are checked against the CPU's tables. */
#include "internal/parser.h"

#define FREE_BITS (PMU_SELECT_EDGE | PMU_SELECT_INVERT | PMU_SELECT_THRESHOLD)

struct search {
    uint64_t code_bits, umask_bits; /* where this vendor's selects have each */
    uint64_t select;
    bool has_code, has_umask; /* the second, if some entry has no bit that `select` lacks */
    uint64_t covered;         /* the unit mask's bits that such entries have */
};

static void consider(struct search *search, uint64_t listed, bool is_set_of_bits)
{
    uint64_t umask = listed & search->umask_bits;

    if ((listed ^ search->select) & search->code_bits)
        return;
    search->has_code = true;
    if (is_set_of_bits)
        umask &= search->select;
    if (umask & ~search->select)
        return;
    search->has_umask = true;
    search->covered |= umask;
}

/* An event of FreeBSD's has no masks of its own: its default one holds each bit that it allows. */
static void search_table(struct search *search, struct pmu_located_table own, bool is_freebsds)
{
    for (unsigned i = 0; own.table && i < own.table->count; i++) {
        const uint64_t *values = pmu_tables_part(own.all, pmu_tables_head(own.all)->values);
        const struct pmu_table_entry *event = pmu_table_event(own.all, own.table, i);

        for (unsigned mask = event->needs_mask; mask <= event->masks; mask++)
            if (!event[mask].of_l3)
                consider(search, values[event[mask].select], is_freebsds);
    }
}

bool pmu_event_raw_strict(const struct pmu_caps *caps, const struct pmu_event_tables *tables,
                          uint64_t select, unsigned rings, struct pmu_event *event)
{
    const struct pmu_parser parser = {.caps = caps, .tables = tables};
    bool amd = caps->features & PMU_HAS_AMD_REGISTERS;
    struct search search = {
        .code_bits = PMU_SELECT_EVENT | (amd ? PMU_SELECT_EVENT_HIGH : 0),
        .umask_bits = PMU_SELECT_UMASK | (amd ? 0 : PMU_SELECT_UMASK2),
        .select = select,
    };

    /* A generic event's code stays valid with an edge or a threshold. */
    pmu_event_raw(caps, select & (search.code_bits | search.umask_bits), rings, event);
    bool is_generic = event->generic != PMU_NOT_GENERIC;
    pmu_event_raw(caps, select, rings, event);
    if (event->select & ~(search.code_bits | search.umask_bits | FREE_BITS))
        pmu_event_unsupported(
            event, "it sets a bit besides the code, unit mask, edge, invert and threshold");
    if (is_generic || event->generic != PMU_NOT_GENERIC || event->status == PMU_NOT_SUPPORTED)
        return event->status != PMU_NOT_SUPPORTED;

    for (unsigned source = 0; source < PMU_SOURCES; source++)
        search_table(&search, pmu_own_table(&parser, source),
                     source == PMU_SOURCE_OWN && PMU_IS_AMONG(caps, K7, K8));
    if (!search.has_code)
        pmu_event_unsupported(event, "this CPU's tables have no event with that code");
    else if (!search.has_umask || search.covered != (select & search.umask_bits))
        pmu_event_unsupported(event, "this CPU's tables do not give the event that unit mask");
    return event->status != PMU_NOT_SUPPORTED;
}
