/* Error messages, and the search for the name that was meant. */
#include "internal/parser.h"

#define LONGEST_QUOTE 80

/* {0} is the event being read, {1} is the part of it at fault, and {2} and {3} are details. */
static const char messages[][128] = {
    [PMU_PARSE_NAME_MISSING] = "an event's name is missing in '{0}'",
    [PMU_PARSE_NESTED_GROUP] = "groups cannot nest, as they do in '{0}'",
    [PMU_PARSE_GROUP_NOT_CLOSED] = "the group '{0}' needs a '}' at its end",
    [PMU_PARSE_COMMA_EXPECTED] = "expected ',' between '{0}' and '{1}'",
    [PMU_PARSE_TOO_MANY_EVENTS] = "too many events at '{0}': the most is {2}",
    [PMU_PARSE_TERMS_NOT_CLOSED] = "'{0}' needs ',' between its terms and '/' after them",
    [PMU_PARSE_SECOND_NAME] = "'{1}' in '{0}' is not a term, and an event is named already",
    [PMU_PARSE_UNKNOWN_EVENT] =
        "unknown event '{1}'{2}: try a name from 'list', or a raw code such as r00c0",
    [PMU_PARSE_MISSPELT_EVENT] = "unknown event '{1}'{2}: did you mean '{3}'?",
    [PMU_PARSE_OTHER_MODEL] = "'{1}' in '{0}' is not this CPU's model: drop it",
    [PMU_PARSE_UNKNOWN_TERM] = ("unknown term '{1}' in '{0}': try event, umask, cmask, inv, edge, "
                                "any, config, offcore_rsp, ldlat, frontend or name"),
    [PMU_PARSE_NUMBER_EXPECTED] = "'{1}' in '{0}' needs a number, as in {1}=17 or {1}=0x11",
    [PMU_PARSE_NUMBER_TOO_LARGE] = "'{1}' in '{0}' is too large for its field",
    [PMU_PARSE_EMPTY_LABEL] = "name= in '{0}' needs a value",
    [PMU_PARSE_UMASK_MISSING] = "'{1}' needs a unit mask, as in '{1}.{2}'",
    [PMU_PARSE_UMASKS_CLASH] =
        "the unit masks of '{1}' cannot be joined: count them as separate events",
    [PMU_PARSE_UMASK_REFUSED] =
        "'{1}' does not allow the unit-mask bits 0x{2}, only 0x{3}: a raw code is taken as given",
    [PMU_PARSE_UNKNOWN_MODIFIER] =
        "unknown modifier '{1}' in '{0}': use u for user mode or k for kernel mode",
    [PMU_PARSE_NO_RING] = "'{0}' would count in no ring: add u or k",
    [PMU_PARSE_TOO_PRECISE] = "'{0}' has too many p: there may be three",
};

/* Long text is cut so that the advice fits, and non-ASCII is '?' so that no character is split. */
static const char *quote(struct pmu_span span, char buffer[LONGEST_QUOTE + 1])
{
    size_t length = 0;

    for (; length < pmu_span_length(span) && length < LONGEST_QUOTE; length++) {
        char c = span.start[length];

        if (pmu_span_length(span) > LONGEST_QUOTE && length >= LONGEST_QUOTE - 3)
            c = '.';
        buffer[length] = c >= ' ' && c <= '~' ? c : '?';
    }
    buffer[length] = '\0';
    return buffer;
}

bool pmu_parse_fail_with(const struct pmu_parser *parser, enum pmu_parse_problem problem,
                         struct pmu_span part, const char *first, const char *second)
{
    char event_text[LONGEST_QUOTE + 1], part_text[LONGEST_QUOTE + 1];

    PMU_FORMAT(parser->error->text, sizeof parser->error->text, messages[problem],
               quote(parser->item, event_text), quote(part, part_text), first, second);
    return false;
}

bool pmu_parse_fail(const struct pmu_parser *parser, enum pmu_parse_problem problem,
                    struct pmu_span part)
{
    return pmu_parse_fail_with(parser, problem, part, "", "");
}

struct search {
    struct pmu_span wanted;
    char folded[PMU_NAME_SIZE];
    unsigned distance; /* a name must be nearer than this */
    char nearest[PMU_NAME_SIZE];
};

static char fold(char c)
{
    return c == ':' || c == '_' || c == '-' ? '.' : pmu_lower(c);
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/*
 * The edit distance, in which a swap of neighbours is one edit, or the distance to beat if that is
 * less. The end of `name` may be left off for two edits, so that half a name finds the whole.
 */
static unsigned distance(const struct search *search, const char *name)
{
    uint8_t rows[3][PMU_NAME_SIZE];
    uint8_t *older = rows[0], *above = rows[1], *row = rows[2];
    const char *wanted = search->folded;
    size_t length = pmu_span_length(search->wanted);
    unsigned best = search->distance, row_least = 0;

    for (size_t j = 0; j <= length; j++)
        row[j] = (uint8_t)j;
    for (size_t i = 0; name[i] && row_least < best; i++) {
        uint8_t *spare = older;
        char c = fold(name[i]);

        older = above;
        above = row;
        row = spare;
        row_least = row[0] = (uint8_t)(i + 1);
        for (size_t j = 0; j < length; j++) {
            unsigned edits = least(least(above[j + 1], row[j]) + 1, above[j] + (c != wanted[j]));

            if (i && j && c == wanted[j - 1] && fold(name[i - 1]) == wanted[j])
                edits = least(edits, older[j - 1] + 1u);
            row[j + 1] = (uint8_t)edits;
            row_least = least(row_least, edits);
        }
        best = least(best, row[length] + (name[i + 1] ? 2u : 0u));
    }
    return best;
}

static void consider(void *context, struct pmu_named_event *named, unsigned source)
{
    struct search *search = context;
    unsigned edits = distance(search, named->name);

    (void)source;
    if (edits < search->distance) {
        search->distance = edits;
        PMU_FORMAT(search->nearest, sizeof search->nearest, "{0}", named->name);
    }
}

/* A remark for a name that may be spelt correctly, but is not in this CPU's tables. */
static const char *remark_on(const struct pmu_parser *parser, const struct search *search)
{
    bool like_vendors = pmu_span_before(search->wanted, "_").end < search->wanted.end;

    if (pmu_known_anywhere(parser, search->wanted) &&
        pmu_own_table(parser, PMU_SOURCE_LIBPFM).table)
        return " (only other CPUs are known to have it)";
    if (like_vendors && search->distance > 1 && !pmu_own_table(parser, PMU_SOURCE_LISTS).table)
        return " (the vendors' lists, which `bareperf tables` fetches, have more names)";
    return "";
}

bool pmu_fail_unknown(const struct pmu_parser *parser, struct pmu_span name)
{
    struct search search;

    search.wanted = name;
    search.distance = (unsigned)pmu_span_length(name) / 4 + 2;
    search.nearest[0] = '\0';
    if (pmu_span_length(name) < PMU_NAME_SIZE) {
        for (size_t i = 0; i < pmu_span_length(name); i++)
            search.folded[i] = fold(name.start[i]);
        pmu_visit_names(parser, consider, &search);
    }
    return pmu_parse_fail_with(parser,
                               *search.nearest ? PMU_PARSE_MISSPELT_EVENT : PMU_PARSE_UNKNOWN_EVENT,
                               name, remark_on(parser, &search), search.nearest);
}
