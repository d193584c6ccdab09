/* The grammar: lists, {groups} and pmu/terms/. */
#include "internal/parser.h"

#define BLANKS    " \t\r\n"
#define ITEM_ENDS ",{}" BLANKS

struct list {
    struct pmu_parser parser;
    const char *text, *next;
    unsigned default_rings;
    struct pmu_event *events;
    struct pmu_event_label *labels;
    size_t count, capacity;
};

struct group {
    unsigned number; /* 0 outside a group */
    struct pmu_span modifiers;
};

static const char *skip_blanks(const char *text)
{
    while (pmu_among(*text, BLANKS))
        text++;
    return text;
}

/* The start of `text` up to one of `stops`. A value in single quotes may hold those. */
static struct pmu_span until_unquoted(const char *text, const char *stops)
{
    const char *end = text;

    for (bool quoted = false; *end && (quoted || !pmu_among(*end, stops)); end++)
        quoted ^= *end == '\'';
    return (struct pmu_span){text, end};
}

/* Just past the modifiers that follow the terms, which open at `slash`. */
static const char *end_of_terms(const char *slash)
{
    return pmu_span_until(until_unquoted(slash + 1, "/").end, ITEM_ENDS).end;
}

/* Reads from the opening '/' to past the modifiers after the closing one. */
static bool read_terms(struct list *list, bool is_ibs, struct pmu_spec *spec)
{
    struct pmu_parser *parser = &list->parser;

    do {
        struct pmu_span term = until_unquoted(skip_blanks(list->next + 1), ",/" BLANKS);
        bool is_term = pmu_is_term(pmu_span_before(term, ":"));

        list->next = skip_blanks(term.end);
        if (!pmu_among(*list->next, ",/"))
            return pmu_parse_fail(parser, PMU_PARSE_TERMS_NOT_CLOSED, term);
        if (pmu_span_empty(term) || (is_ibs && pmu_apply_ibs_term(parser->caps, term, spec)))
            continue;
        if (!(is_term ? pmu_apply_term : pmu_apply_name)(parser, term, spec))
            return false;
    } while (*list->next == ',');

    struct pmu_span letters = pmu_span_until(list->next + 1, ITEM_ENDS);

    list->next = letters.end;
    letters.start += *letters.start == ':';
    return pmu_apply_modifiers(parser, letters, spec);
}

/* Reads past the terms of another PMU, which cannot be checked. Only a name= is taken from them. */
static bool skip_terms(struct list *list, struct pmu_spec *spec)
{
    struct pmu_parser *parser = &list->parser;

    pmu_clear_spec(spec);
    spec->unsupported =
        "no such event or PMU is counted here: the PMUs are cpu, cpu_core, cpu_atom and ibs_op";
    do {
        struct pmu_span term = until_unquoted(skip_blanks(list->next + 1), ",/");

        if (!*term.end)
            return pmu_parse_fail(parser, PMU_PARSE_TERMS_NOT_CLOSED, term);
        if (pmu_word_index(pmu_span_before(term, "="), "name") == 0 &&
            !pmu_apply_term(parser, term, spec))
            return false;
        list->next = term.end;
    } while (*list->next == ',');
    list->next = parser->item.end;
    return true;
}

/* Reads past "mem:ADDRESS[/LENGTH][:ACCESS][/TERMS/]". */
static bool skip_breakpoint(struct list *list, struct pmu_spec *spec)
{
    if (*list->next == '/' && list->next[1] >= '0' && list->next[1] <= '9')
        list->next = pmu_span_until(list->next + 1, "/" ITEM_ENDS).end;
    list->parser.item.end = *list->next == '/' ? end_of_terms(list->next) : list->next;
    if (*list->next == '/' && !skip_terms(list, spec))
        return false;
    spec->unsupported = "it is a hardware breakpoint, and those are not counted";
    return true;
}

/* Reads "PMU/TERMS/", such as cpu/event=0xc4/, or "NAME/TERMS/". */
static bool read_slashed(struct list *list, struct pmu_span head, struct pmu_spec *spec)
{
    enum {
        CPU,
        CPU_CORE,
        CPU_ATOM,
        MSR,
        IBS_OP
    };
    struct pmu_parser *parser = &list->parser;
    int unit = pmu_word_index(head, "cpu cpu_core cpu_atom msr ibs_op");
    struct pmu_span terms = until_unquoted(head.end + 1, "/");

    parser->item.end = end_of_terms(head.end);
    if (unit == MSR && pmu_word_index(terms, "tsc") < 0)
        return skip_terms(list, spec);
    if (unit < 0 && !pmu_apply_name(parser, head, spec)) {
        /* No PMU has these characters in its name, so the event's own error stands. */
        if (pmu_span_before(head, ".:-").end < head.end)
            return false;
        return skip_terms(list, spec);
    }
    if ((unit == CPU_CORE || unit == CPU_ATOM) &&
        (parser->caps->vendor != PMU_VENDOR_INTEL ||
         (unit == CPU_ATOM) != (pmu_own_core_type(parser->caps) == PMU_CORE_TYPE_ATOM)))
        spec->unsupported = "it is meant for another core type";
    if (unit == IBS_OP) {
        spec->name = head;
        pmu_apply_ibs_term(parser->caps, (struct pmu_span){0}, spec);
    }
    if (!read_terms(list, unit == IBS_OP, spec))
        return false;
    if (!spec->name.start && !(spec->term_fields & PMU_SELECT_EVENT))
        spec->unsupported = "it names no event: add event=, config= or a name";
    return true;
}

static bool read_spec(struct list *list, struct pmu_span head, struct pmu_spec *spec)
{
    struct pmu_span prefix = pmu_span_before(head, ":");

    if (prefix.end < head.end && pmu_word_index(prefix, "mem") == 0)
        return skip_breakpoint(list, spec);
    return *head.end == '/' ? read_slashed(list, head, spec)
                            : pmu_apply_name(&list->parser, head, spec);
}

static bool read_event(struct list *list, const struct group *group)
{
    struct pmu_parser *parser = &list->parser;
    struct pmu_span head = pmu_span_until(skip_blanks(list->next), "/" ITEM_ENDS);
    struct pmu_spec spec;
    char most[PMU_NUMBER_SIZE];

    if (pmu_span_empty(head)) {
        parser->item = pmu_span_of(list->text);
        return pmu_parse_fail(
            parser, *head.end == '{' ? PMU_PARSE_NESTED_GROUP : PMU_PARSE_NAME_MISSING, head);
    }
    parser->item = head;
    list->next = head.end;
    pmu_clear_spec(&spec);
    if (!read_spec(list, head, &spec) || !pmu_apply_modifiers(parser, group->modifiers, &spec))
        return false;
    if (list->count >= list->capacity)
        return pmu_parse_fail_with(parser, PMU_PARSE_TOO_MANY_EVENTS, head,
                                   pmu_format_number(most, list->capacity, PMU_DECIMAL, 0), "");
    if (!pmu_spec_to_event(parser, &spec, list->default_rings, &list->events[list->count]))
        return false;

    struct pmu_span text = spec.label.start ? spec.label : parser->item;

    list->events[list->count].group = spec.weak ? 0 : group->number;
    list->labels[list->count++] = (struct pmu_event_label){
        .text = text.start,
        .length = pmu_span_length(text),
        .modifiers = group->modifiers.start,
        .modifiers_length = spec.label.start ? 0 : pmu_span_length(group->modifiers),
        .period = spec.period,
        .spelt = parser->item.start,
        .spelt_length = pmu_span_length(parser->item),
    };
    list->next = skip_blanks(list->next);
    return true;
}

/* Reads from the opening brace to past the modifiers after the closing one. */
static bool read_group(struct list *list)
{
    struct pmu_span body = until_unquoted(list->next, "}");
    struct group group = {.number = 1, .modifiers = {body.end + 1, body.end + 1}};

    list->parser.item = body;
    if (!*body.end)
        return pmu_parse_fail(&list->parser, PMU_PARSE_GROUP_NOT_CLOSED, body);
    if (body.end[1] == ':')
        group.modifiers = pmu_span_until(body.end + 2, ITEM_ENDS);

    for (size_t i = 0; i < list->count; i++)
        if (list->events[i].group >= group.number)
            group.number = list->events[i].group + 1;
    do {
        list->next++;
        if (!read_event(list, &group))
            return false;
    } while (*list->next == ',');
    if (list->next != body.end)
        return pmu_parse_fail(&list->parser, PMU_PARSE_COMMA_EXPECTED, pmu_span_of(list->next));
    list->next = skip_blanks(group.modifiers.end);
    return true;
}

bool pmu_parse_events(const struct pmu_caps *caps, const struct pmu_event_tables *tables,
                      const char *list, unsigned default_rings, struct pmu_event *events,
                      struct pmu_event_label *labels, size_t *count, size_t capacity,
                      struct pmu_parse_error *error)
{
    const struct group no_group = {.modifiers = {list, list}};
    struct list state = {
        .parser = {.caps = caps, .tables = tables, .error = error},
        .text = list,
        .next = list,
        .default_rings = default_rings,
        .events = events,
        .labels = labels,
        .count = *count,
        .capacity = capacity,
    };

    for (;; state.next++) {
        /* perf lets a group have a name, and makes no use of it. */
        const char *brace = pmu_span_until(skip_blanks(state.next), "/:" ITEM_ENDS).end;

        if (*brace == '{')
            state.next = brace;
        if (*brace == '{' ? !read_group(&state) : !read_event(&state, &no_group))
            return false;
        if (*state.next != ',')
            break;
    }
    if (*state.next)
        return pmu_parse_fail(&state.parser, PMU_PARSE_COMMA_EXPECTED, pmu_span_of(state.next));
    *count = state.count;
    return true;
}
