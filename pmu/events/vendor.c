/* Vendor names, as perf spells them (a.b) and as libpfm4 does (A:B:C). */
#include "internal/parser.h"

static bool fits_package(const struct pmu_table *table, const struct pmu_caps *caps)
{
    return (!table->vendor || table->vendor == caps->vendor) &&
           (!table->family || table->family == caps->family) && caps->model >= table->first_model &&
           caps->model <= table->last_model && (table->steppings >> (caps->stepping & 0xf) & 1);
}

struct pmu_located_table pmu_own_table(const struct pmu_parser *parser, unsigned source)
{
    const struct pmu_caps *caps = parser->caps;
    struct pmu_located_table each;

    for (size_t i = 0; pmu_table_at(parser->tables, i, &each); i++) {
        const struct pmu_table *table = each.table;

        if (table->source == source && fits_package(table, caps) &&
            (!table->core || table->core == caps->core) &&
            (!table->core_type || table->core_type == pmu_own_core_type(caps)))
            return each;
    }
    return (struct pmu_located_table){0};
}

/*
 * Whether `text` starts with `name` and then a separator, to which it is moved. Intel's lists have
 * dots where libpfm4 has '_', so in a unit mask a dot stands for both.
 */
static bool starts_with(struct pmu_span *text, const char *name, bool is_mask)
{
    const char *next = text->start;

    for (; *name; name++, next++) {
        if (next == text->end)
            return false;
        if (pmu_lower(*next) != *name && !(*next == ':' && *name == '.') &&
            !(is_mask && *next == '.' && *name == '_'))
            return false;
    }
    text->start = next;
    return next == text->end || pmu_among(*next, ".:");
}

/* The longest of an event's unit masks that follows the separator at match->end, or NULL. */
static const struct pmu_table_entry *take_mask(const struct pmu_event_tables *tables,
                                               const struct pmu_table_entry *event, const char *end,
                                               struct pmu_match *match)
{
    const struct pmu_table_entry *found = NULL;
    const char *start = match->end + 1;

    for (const struct pmu_table_entry *mask = event + 1; mask <= event + event->masks; mask++) {
        struct pmu_span rest = {start, end};

        if (starts_with(&rest, pmu_tables_text(tables, mask->name), true) &&
            rest.start > match->end) {
            found = mask;
            match->end = rest.start;
        }
    }
    return found;
}

static void match_masks(const struct pmu_event_tables *tables, const char *end,
                        struct pmu_match *match)
{
    const struct pmu_table_blend *blends = pmu_tables_part(tables, pmu_tables_head(tables)->blends);
    const uint64_t *values = pmu_tables_part(tables, pmu_tables_head(tables)->values);
    const struct pmu_table_entry *event = match->entry, *mask;
    uint64_t own = 0, defaults = 0, displaced = 0;
    uint32_t kinds = 0;

    while (match->end < end && (mask = take_mask(tables, event, end, match))) {
        const struct pmu_table_blend *blend = &blends[mask->blend];

        match->clash |= (blend->clashes & kinds) != 0;
        match->entry = mask;
        kinds |= blend->kind;
        own |= blend->own;
        displaced |= blend->displaces;
        defaults |= values[values[mask->extra] ? mask->extra : mask->select];
    }
    match->select = values[match->entry->select];
    match->extra = values[match->entry->extra];
    if (kinds)
        *(match->extra ? &match->extra : &match->select) = own | (defaults & ~displaced);
}

static bool is_whole(const struct pmu_match *match, struct pmu_span text)
{
    return match->from.table && !match->entry->needs_mask && !match->clash &&
           (match->end == text.end || *match->end == ':');
}

/* Replaces `best` if this table reads more of the text, or as much and makes an event of it. */
static void match_table(struct pmu_located_table from, struct pmu_span text, struct pmu_match *best)
{
    const struct pmu_event_tables *tables = from.all;
    const struct pmu_table *table = from.table;

    for (unsigned i = 0; table && i < table->count; i++) {
        const struct pmu_table_entry *event = pmu_table_event(tables, table, i);
        struct pmu_span rest = text;

        if (!starts_with(&rest, pmu_tables_text(tables, event->name), false))
            continue;

        struct pmu_match match = {.from = from, .entry = event, .end = rest.start};

        match_masks(tables, text.end, &match);
        if (match.end > best->end || (match.end == best->end && !is_whole(best, text)))
            *best = match;
        return;
    }
}

void pmu_match_vendor(const struct pmu_parser *parser, struct pmu_span text,
                      struct pmu_match *match)
{
    /* Where the sources differ, each spelling means what it does to the tool that it comes from. */
    *match = (struct pmu_match){.end = text.start};
    if (pmu_span_before(text, ".").end == text.end && pmu_span_before(text, ":").end < text.end &&
        !pmu_is_modifiers((struct pmu_span){pmu_span_before(text, ":").end + 1, text.end}))
        match_table(pmu_own_table(parser, PMU_SOURCE_LIBPFM), text, match);
    for (unsigned source = 0; source < PMU_SOURCES; source++)
        match_table(pmu_own_table(parser, source), text, match);
}

/* The best match among other CPUs' tables, or with `siblings` those of the other core type. */
static void match_elsewhere(const struct pmu_parser *parser, struct pmu_span text, bool siblings,
                            struct pmu_match *match)
{
    struct pmu_located_table each;

    *match = (struct pmu_match){.end = text.start};
    for (size_t i = 0; pmu_table_at(parser->tables, i, &each); i++)
        if (!siblings || (each.table->core_type && fits_package(each.table, parser->caps)))
            match_table(each, text, match);
}

bool pmu_known_from(const struct pmu_parser *parser, unsigned source, struct pmu_span name)
{
    struct pmu_match match = {.end = name.start};
    unsigned dots = 0;

    /* libpfm4 has an underscore for a second dot, which makes another name. */
    for (const char *each = name.start; each < name.end; each++)
        dots += *each == '.';
    if (source == PMU_SOURCE_LIBPFM && dots > 1)
        return false;
    match_table(pmu_own_table(parser, source), name, &match);
    return is_whole(&match, name) && match.end == name.end;
}

bool pmu_known_anywhere(const struct pmu_parser *parser, struct pmu_span name)
{
    struct pmu_match match;

    match_elsewhere(parser, name, false, &match);
    return is_whole(&match, name) && match.end == name.end;
}

/* Drops libpfm4's "skl::" from the text. False if that is not this CPU's model. */
static bool take_model(const struct pmu_parser *parser, struct pmu_span *text)
{
    struct pmu_span model = pmu_span_before(*text, ":");
    struct pmu_located_table own = pmu_own_table(parser, PMU_SOURCE_LIBPFM);

    if (text->end - model.end < 2 || model.end[1] != ':')
        return true;
    text->start = model.end + 2;
    return (own.table && pmu_word_index(model, pmu_tables_text(own.all, own.table->title)) >= 0) ||
           pmu_parse_fail(parser, PMU_PARSE_OTHER_MODEL, model);
}

static bool fail_partial(const struct pmu_parser *parser, struct pmu_span text,
                         const struct pmu_match *match)
{
    struct pmu_span name = {text.start, match->end};

    if (match->clash)
        return pmu_parse_fail(parser, PMU_PARSE_UMASKS_CLASH, name);
    if (match->from.table && match->entry->needs_mask &&
        (size_t)(text.end - match->end) < sizeof ":uk")
        return pmu_parse_fail_with(parser, PMU_PARSE_UMASK_MISSING, name,
                                   pmu_tables_text(match->from.all, match->entry[1].name), "");
    if (match->end < text.end)
        name.end = pmu_span_before((struct pmu_span){match->end + 1, text.end}, ":").end;
    return pmu_fail_unknown(parser, name);
}

bool pmu_apply_vendor(const struct pmu_parser *parser, struct pmu_span *text, struct pmu_spec *spec)
{
    bool has_pmu = parser->caps->usable & PMU_COUNTER_SLOTS;
    struct pmu_match match, other;

    if (!take_model(parser, text))
        return false;
    pmu_match_vendor(parser, *text, &match);
    if (match.end < text->end) {
        match_elsewhere(parser, *text, has_pmu, &other);
        if (is_whole(&other, *text) && other.end > match.end) {
            match = other;
            spec->unsupported = has_pmu ? "this name is known only for the other core type"
                                        : "this CPU has no usable counters";
        }
    }
    if (!is_whole(&match, *text)) {
        /* A name for another core type, whose table is missing, cannot be checked. */
        if (!spec->unsupported)
            return fail_partial(parser, *text, &match);
        text->start = text->end;
        return true;
    }
    spec->name = (struct pmu_span){text->start, match.end};
    spec->entry = match.entry;
    spec->select = match.select;
    spec->extra = match.extra;
    text->start = match.end;
    return true;
}
