/* Error messages, and the search for the name that was meant. */
#include <stdarg.h>

#include "../internal/text.h"
#include "internal/parser.h"

enum {
    LONGEST_QUOTE = 80
};

static void put(struct pmu_text *out, char c)
{
    const char string[] = {c, '\0'};

    pmu_text_add(out, string);
}

/* Bytes outside printable ASCII are shown as '?': a cut must not leave half a character. */
static void put_quote(struct pmu_text *out, struct pmu_span span)
{
    for (size_t i = 0; i < pmu_span_length(span) && i < LONGEST_QUOTE; i++) {
        char c = span.start[i];

        if (pmu_span_length(span) > LONGEST_QUOTE && i >= LONGEST_QUOTE - 3)
            c = '.';
        put(out, c >= ' ' && c <= '~' ? c : '?');
    }
}

static void put_number(struct pmu_text *out, size_t value, unsigned base)
{
    if (value >= base)
        put_number(out, value / base, base);
    put(out, "0123456789abcdef"[value % base]);
}

bool pmu_parse_fail(const struct pmu_parser *parser, const char *format, ...)
{
    struct pmu_text out = pmu_text_begin(parser->error->text, sizeof parser->error->text);
    va_list arguments;

    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%')
            put(&out, *format);
        else if (*++format == 'e')
            put_quote(&out, parser->item);
        else if (*format == 'p')
            put_quote(&out, *va_arg(arguments, const struct pmu_span *));
        else if (*format == 's')
            pmu_text_add(&out, va_arg(arguments, const char *));
        else
            put_number(&out, va_arg(arguments, size_t), *format == 'x' ? 16 : 10);
    }
    va_end(arguments);
    return false;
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

static void consider(void *context, struct pmu_named_event *named, const struct pmu_table *table)
{
    struct search *search = context;
    unsigned edits = distance(search, named->name);

    (void)table;
    if (edits < search->distance) {
        search->distance = edits;
        pmu_put_span(search->nearest, pmu_span_until(named->name, ""));
    }
}

/* What a person should know of a name that is not merely misspelt. */
static const char *remark_on(const struct pmu_parser *parser, const struct search *search)
{
    bool like_vendors = pmu_span_before(search->wanted, "_").end < search->wanted.end;

    if (pmu_known_anywhere(parser, search->wanted) && pmu_own_table(parser, PMU_SOURCE_LIBPFM))
        return " (only other CPUs are known to have it)";
    if (like_vendors && search->distance > 1 && !pmu_own_table(parser, PMU_SOURCE_LISTS))
        return " (a build with PERFMON_DIR or PERF_EVENTS_DIR knows more names)";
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
    return pmu_parse_fail(parser,
                          *search.nearest ? "unknown event '%p'%s: did you mean '%s'?"
                                          : "unknown event '%p'%s: try a name from 'list', or a "
                                            "raw code such as r00c0",
                          &name, remark_on(parser, &search), search.nearest);
}
