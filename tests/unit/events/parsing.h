/* One call of the parser, with everything that it writes. */
#ifndef TESTS_UNIT_EVENTS_PARSING_H
#define TESTS_UNIT_EVENTS_PARSING_H

#include "cpus.h"

enum {
    PARSED_CAPACITY = 8
};

struct parsed {
    bool ok;
    size_t count;
    struct pmu_event events[PARSED_CAPACITY];
    struct pmu_event_label labels[PARSED_CAPACITY];
    struct pmu_parse_error error;
};

static inline void parse_more(struct parsed *parsed, const struct pmu_caps *caps,
                              const struct pmu_event_tables *tables, const char *text)
{
    parsed->ok = pmu_parse_events(caps, tables, text, PMU_RING_ALL, parsed->events, parsed->labels,
                                  &parsed->count, PARSED_CAPACITY, &parsed->error);
}

static inline struct parsed parse(struct pmu_caps caps, const char *text)
{
    struct parsed parsed = {0};

    parse_more(&parsed, &caps, &pmu_vendor_tables, text);
    return parsed;
}

static inline bool lies_within(const char *part, size_t length, const char *text)
{
    return part >= text && part + length <= text + strlen(text);
}

/* What must hold for any text at all. */
static inline bool is_sound(const struct parsed *parsed, const struct pmu_caps *caps,
                            const char *text)
{
    if (!parsed->ok) {
        for (const char *c = parsed->error.text; *c; c++)
            if (*c < ' ' || *c > '~')
                return false;
        return parsed->count == 0 && *parsed->error.text;
    }
    for (size_t i = 0; i < parsed->count; i++) {
        const struct pmu_event *event = &parsed->events[i];
        const struct pmu_event_label *label = &parsed->labels[i];

        if (!label->length || !lies_within(label->text, label->length, text) ||
            !lies_within(label->modifiers, label->modifiers_length, text))
            return false;
        if (event->status != PMU_COUNTED && !event->note)
            return false;
        if (event->status != PMU_NOT_SUPPORTED &&
            (!event->slots || !event->rings || event->select & ~caps->select_bits ||
             (event->extra_value && !event->extra_msr)))
            return false;
    }
    return parsed->count > 0;
}

#endif
