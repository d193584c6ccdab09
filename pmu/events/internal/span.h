/* Stretches of the user's text, which is never copied or changed. Letter case is ignored. */
#ifndef PMU_EVENTS_SPAN_H
#define PMU_EVENTS_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pmu_span {
    const char *start, *end;
};

static inline char pmu_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static inline bool pmu_span_empty(struct pmu_span span)
{
    return span.start == span.end;
}

static inline size_t pmu_span_length(struct pmu_span span)
{
    return (size_t)(span.end - span.start);
}

/* Whether `c` is one of the characters of `set`. */
bool pmu_among(char c, const char *set);

/* The start of `text`, up to its end or the first of `stops`. */
struct pmu_span pmu_span_until(const char *text, const char *stops);
#define pmu_span_of(string) pmu_span_until(string, "")

/* Likewise, within a span. */
struct pmu_span pmu_span_before(struct pmu_span span, const char *stops);

/*
 * A word list has spaces between its entries and '|' between the spellings of one entry, as in
 * "load|read store|write". These give the index of an entry, or -1.
 *
 * pmu_word_index() matches the whole span. pmu_take_word() matches the longest spelling that the
 * span starts with, up to its end or a '-', and drops that spelling from the span.
 */
int pmu_word_index(struct pmu_span span, const char *words);
int pmu_take_word(struct pmu_span *span, const char *words);

/* Whether it starts with 0x, and has more. */
bool pmu_span_is_hex(struct pmu_span span);

/* Digits in `base`, 10 or 16, or hexadecimal ones after 0x. False for more than 64 bits. */
bool pmu_span_number(struct pmu_span span, unsigned base, uint64_t *value);

#endif
