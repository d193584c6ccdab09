/* Error messages, and the search for the name that was meant. */
#include <stdarg.h>

#include "parser.h"

enum {
    LONGEST_QUOTE = 80
};

struct writer {
    char *next, *last;
};

static void put(struct writer *out, char c)
{
    if (out->next < out->last)
        *out->next++ = c;
}

/* Bytes outside printable ASCII are shown as '?': a cut must not leave half a character. */
static void put_quote(struct writer *out, struct pmu_span span)
{
    for (size_t i = 0; i < pmu_span_length(span) && i < LONGEST_QUOTE; i++) {
        char c = span.start[i];

        if (pmu_span_length(span) > LONGEST_QUOTE && i >= LONGEST_QUOTE - 3)
            c = '.';
        put(out, c >= ' ' && c <= '~' ? c : '?');
    }
}

static void put_number(struct writer *out, size_t value, unsigned base)
{
    if (value >= base)
        put_number(out, value / base, base);
    put(out, "0123456789abcdef"[value % base]);
}

bool pmu_parse_fail(const struct pmu_parser *parser, const char *format, ...)
{
    char *text = parser->error->text;
    struct writer out = {text, text + sizeof parser->error->text - 1};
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
            put_quote(&out, pmu_span_until(va_arg(arguments, const char *), ""));
        else
            put_number(&out, va_arg(arguments, size_t), *format == 'x' ? 16 : 10);
    }
    va_end(arguments);
    *out.next = '\0';
    return false;
}

struct search {
    struct pmu_span wanted;
    unsigned distance; /* a name must be nearer than this */
    char nearest[PMU_NAME_SIZE];
};

static char folded(char c)
{
    return pmu_among(c, ":._-") ? '.' : pmu_lower(c);
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/*
 * The edit distance, in which a swap of neighbours is one edit. The end of `name` may be left off
 * for two edits, so that half a name finds the whole.
 */
static unsigned distance(struct pmu_span wanted, const char *name)
{
    uint8_t rows[3][PMU_NAME_SIZE];
    uint8_t *older = rows[0], *above = rows[1], *row = rows[2];
    size_t length = pmu_span_length(wanted);
    unsigned of_prefix = PMU_NAME_SIZE;

    for (size_t j = 0; j <= length; j++)
        row[j] = (uint8_t)j;
    for (size_t i = 0; name[i]; i++) {
        uint8_t *spare = older;
        char c = folded(name[i]);

        older = above, above = row, row = spare;
        row[0] = (uint8_t)(i + 1);
        for (size_t j = 0; j < length; j++) {
            char d = folded(wanted.start[j]);
            unsigned edits = least(least(above[j + 1], row[j]) + 1, above[j] + (c != d));

            if (i && j && c == folded(wanted.start[j - 1]) && d == folded(name[i - 1]))
                edits = least(edits, older[j - 1] + 1u);
            row[j + 1] = (uint8_t)edits;
        }
        of_prefix = least(of_prefix, row[length] + 2u);
    }
    return least(row[length], of_prefix);
}

static void consider(void *context, struct pmu_named_event *named, const struct pmu_table *table)
{
    struct search *search = context;
    unsigned edits = distance(search->wanted, named->name);

    (void)table;
    if (edits < search->distance) {
        search->distance = edits;
        pmu_put_span(search->nearest, pmu_span_until(named->name, ""));
    }
}

bool pmu_fail_unknown(const struct pmu_parser *parser, struct pmu_span name)
{
    struct search search;
    const char *advice = "";

    search.wanted = name;
    search.distance = (unsigned)pmu_span_length(name) / 4 + 2;
    search.nearest[0] = '\0';
    if (pmu_span_length(name) < PMU_NAME_SIZE)
        pmu_visit_names(parser, consider, &search);
    if (!pmu_own_table(parser, PMU_SOURCE_LISTS) && !pmu_own_table(parser, PMU_SOURCE_LIBPFM))
        advice = " (this build has few or no vendor names for this CPU)";
    if (*search.nearest)
        return pmu_parse_fail(parser, "unknown event '%p': did you mean '%s'?", &name,
                              search.nearest);
    return pmu_parse_fail(parser,
                          "unknown event '%p'%s: try a name from 'list', or a raw code "
                          "such as r00c0",
                          &name, advice);
}
