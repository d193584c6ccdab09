#include "internal/span.h"

bool pmu_among(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set != '\0';
}

struct pmu_span pmu_span_until(const char *text, const char *stops)
{
    const char *end = text;

    while (*end && !pmu_among(*end, stops))
        end++;
    return (struct pmu_span){text, end};
}

struct pmu_span pmu_span_before(struct pmu_span span, const char *stops)
{
    const char *end = span.start;

    while (end < span.end && !pmu_among(*end, stops))
        end++;
    return (struct pmu_span){span.start, end};
}

static bool starts_with_word(struct pmu_span span, struct pmu_span word)
{
    for (; word.start < word.end; word.start++, span.start++)
        if (pmu_span_empty(span) || pmu_lower(*span.start) != pmu_lower(*word.start))
            return false;
    return pmu_span_empty(span) || *span.start == '-';
}

int pmu_take_word(struct pmu_span *span, const char *words)
{
    size_t longest = 0;
    int found = -1;

    for (int index = 0;;) {
        struct pmu_span word = pmu_span_until(words, "| ");

        if (pmu_span_length(word) > longest && starts_with_word(*span, word)) {
            longest = pmu_span_length(word);
            found = index;
        }
        if (!*word.end)
            break;
        index += *word.end == ' ';
        words = word.end + 1;
    }
    span->start += longest;
    return found;
}

int pmu_word_index(struct pmu_span span, const char *words)
{
    int index = pmu_take_word(&span, words);

    return pmu_span_empty(span) ? index : -1;
}

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    c = pmu_lower(c);
    return c >= 'a' ? (unsigned)(c - 'a' + 10) : ~0u;
}

bool pmu_span_is_hex(struct pmu_span span)
{
    return pmu_span_length(span) > 2 && span.start[0] == '0' && pmu_lower(span.start[1]) == 'x';
}

bool pmu_span_number(struct pmu_span span, unsigned base, uint64_t *value)
{
    if (pmu_span_is_hex(span)) {
        span.start += 2;
        base = 16;
    }
    *value = 0;
    for (const char *next = span.start; next < span.end; next++) {
        unsigned digit = digit_value(*next);

        if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return !pmu_span_empty(span);
}
