/* Terms (umask=0x11), libpfm4's attributes (:c=1) and modifiers (:u). */
#include "../registers.h"
#include "internal/parser.h"

enum term_kind {
    SELECT_FIELD,
    INTEL_SELECT_FIELD, /* on AMD, these bits would choose another event */
    WHOLE_SELECT,
    FILTER,
    RING,
    PERIOD,
    LABEL,
    NO_EFFECT, /* it is about Linux's tasks and buffers */
    COMMAND_OPTION,
    UNSUPPORTED,
};

static const struct term {
    char spellings[64]; /* perf's, then libpfm4's */
    uint64_t field;     /* the bits of its register that the value is spread over, lowest first */
    uint16_t kind, filter_msr;
} terms[] = {
    {"event", PMU_SELECT_EVENT, SELECT_FIELD, 0},
    {"umask", PMU_SELECT_UMASK, SELECT_FIELD, 0},
    {"cmask|c", PMU_SELECT_THRESHOLD, SELECT_FIELD, 0},
    {"edge|e", PMU_SELECT_EDGE, SELECT_FIELD, 0},
    {"inv|i", PMU_SELECT_INVERT, SELECT_FIELD, 0},
    {"any|t", PMU_SELECT_ANY_THREAD, SELECT_FIELD, 0},
    {"pc", PMU_SELECT_PIN_CONTROL, SELECT_FIELD, 0},
    {"in_tx|intx", PMU_SELECT_IN_TX, INTEL_SELECT_FIELD, 0},
    {"in_tx_cp|intxcp", PMU_SELECT_IN_TX_CP, INTEL_SELECT_FIELD, 0},
    {"eq", PMU_SELECT_EQUAL, INTEL_SELECT_FIELD, 0},
    {"config", UINT64_MAX, WHOLE_SELECT, 0},
    {"offcore_rsp", UINT64_MAX, FILTER, PMU_MSR_OFFCORE_RSP0},
    {"ldlat", 0xffff, FILTER, PMU_MSR_PEBS_LD_LAT},
    {"frontend", 0xffffff, FILTER, PMU_MSR_PEBS_FRONTEND},
    {"config1", UINT64_MAX, FILTER, 0},
    {"u", PMU_RING_USER, RING, 0},
    {"k", PMU_RING_KERNEL, RING, 0},
    {"period", UINT64_MAX, PERIOD, 0},
    {"name", 0, LABEL, 0},
    {"inherit|no-inherit|overwrite|no-overwrite|time|metric-id", 0, NO_EFFECT, 0},
    {"freq|call-graph|stack-size|max-stack|nr|percore|cpu", 0, COMMAND_OPTION, 0},
    {"config2|config3|config4|snoop_rsp|acr_mask|branch_type", 0, UNSUPPORTED, 0},
    {"aux-output|aux-sample-size|aux-action|ratio-to-prev", 0, UNSUPPORTED, 0},
};

static const struct term *find_term(struct pmu_span key)
{
    for (size_t i = 0; i < PMU_LENGTH(terms); i++)
        if (pmu_word_index(key, terms[i].spellings) >= 0)
            return &terms[i];
    return NULL;
}

bool pmu_is_term(struct pmu_span word)
{
    return (!pmu_span_empty(word) && *word.start == '@') || pmu_span_is_hex(word) ||
           find_term(word) || pmu_span_before(word, "=").end < word.end;
}

static uint64_t field_of(const struct term *term, bool amd)
{
    if (term->field == PMU_SELECT_EVENT && amd)
        return PMU_SELECT_EVENT | PMU_SELECT_EVENT_HIGH;
    if (term->field == PMU_SELECT_UMASK && !amd)
        return PMU_SELECT_UMASK | PMU_SELECT_UMASK2;
    return term->field;
}

/* Spreads `value` over the bits of `field`. Returns false if it does not fit. */
static bool deposit(uint64_t value, uint64_t field, uint64_t *bits)
{
    for (*bits = 0; field; field &= field - 1, value >>= 1)
        if (value & 1)
            *bits |= field & -field;
    return value == 0;
}

static void store(const struct term *term, uint64_t field, uint64_t bits, struct pmu_spec *spec)
{
    if (term->kind == FILTER) {
        spec->has_filter = true;
        spec->filter = bits;
        spec->filter_msr = term->filter_msr;
    } else if (term->kind == RING) {
        *(bits ? &spec->rings : &spec->excluded_rings) |= (unsigned)field;
    } else if (term->kind == PERIOD) {
        spec->period = bits;
    } else {
        /* Other terms override config=, whatever their order. */
        uint64_t replaced = term->kind == WHOLE_SELECT ? ~spec->term_fields : field;

        spec->term_values = (spec->term_values & ~replaced) | (bits & replaced);
        spec->term_fields |= field;
    }
}

static bool apply_label(const struct pmu_parser *parser, struct pmu_span value,
                        struct pmu_spec *spec)
{
    if (pmu_span_length(value) >= 2 && *value.start == '\'' && value.end[-1] == '\'') {
        value.start++;
        value.end--;
    }
    spec->label = value;
    return !pmu_span_empty(value) || pmu_parse_fail(parser, PMU_PARSE_EMPTY_LABEL, value);
}

bool pmu_apply_term(const struct pmu_parser *parser, struct pmu_span text, struct pmu_spec *spec)
{
    struct pmu_span key = pmu_span_before(text, "=");
    struct pmu_span value = {key.end + (key.end < text.end), text.end};
    bool amd = parser->caps->features & PMU_HAS_AMD_REGISTERS;
    uint64_t number = 1, bits;

    /* libpfm4 takes a hexadecimal number by itself as a unit mask. */
    if (pmu_span_is_hex(text)) {
        key = pmu_span_of("umask");
        value = text;
    }
    const struct term *term = find_term(key);
    if (!term && *text.start != '@')
        return pmu_parse_fail(parser, PMU_PARSE_UNKNOWN_TERM, key);
    if (!term || (term->kind == UNSUPPORTED && (!pmu_span_number(value, 10, &number) || number)))
        spec->unsupported = "one of its terms needs a driver of Linux's";
    else if (term->kind == COMMAND_OPTION)
        spec->caveat =
            "a term such as freq= or call-graph= has no effect: use the command's options";
    if (!term || term->kind > LABEL)
        return true;
    if (term->kind == LABEL)
        return apply_label(parser, value, spec);

    uint64_t field = field_of(term, amd);

    /* A term with no value is 1. */
    if ((pmu_span_is_hex(text) || key.end < text.end) && !pmu_span_number(value, 10, &number))
        return pmu_parse_fail(parser, PMU_PARSE_NUMBER_EXPECTED, key);
    if (!deposit(number, field, &bits))
        return pmu_parse_fail(parser, PMU_PARSE_NUMBER_TOO_LARGE, text);
    if (!amd || term->kind != INTEL_SELECT_FIELD)
        store(term, field, bits, spec);
    else if (bits)
        spec->unsupported = "only Intel has the in_tx, in_tx_cp and eq terms";
    return true;
}

bool pmu_is_modifiers(struct pmu_span word)
{
    while (word.start < word.end && pmu_among(*word.start, "ukhpPGHSDIWebRXUK"))
        word.start++;
    return pmu_span_empty(word);
}

static bool has_letter(struct pmu_span letters, const char *any_of)
{
    return pmu_span_before(letters, any_of).end < letters.end;
}

/* The rest ask for what is so anyway: every event is pinned and alone, and nothing idles. */
bool pmu_apply_modifiers(const struct pmu_parser *parser, struct pmu_span letters,
                         struct pmu_spec *spec)
{
    unsigned ps = 0;

    for (const char *next = letters.start; next < letters.end; next++) {
        if (!pmu_is_modifiers((struct pmu_span){next, next + 1}))
            return pmu_parse_fail(parser, PMU_PARSE_UNKNOWN_MODIFIER,
                                  (struct pmu_span){next, next + 1});
        ps += *next == 'p';
    }
    spec->rings |= (has_letter(letters, "uU") ? PMU_RING_USER : 0) |
                   (has_letter(letters, "kK") ? PMU_RING_KERNEL : 0);
    spec->weak |= has_letter(letters, "W");
    if (ps >= PMU_MOST_PRECISE)
        return pmu_parse_fail(parser, PMU_PARSE_TOO_PRECISE, letters);
    if (ps || has_letter(letters, "P"))
        spec->precision = ps ? ps : PMU_MOST_PRECISE;
    if (has_letter(letters, "R"))
        spec->unsupported = "retirement latencies are not supported: drop the R";
    if (has_letter(letters, "G") && !has_letter(letters, "H"))
        spec->unsupported = "it counts only in a guest of Linux's: drop the G";
    if (has_letter(letters, "h") && !spec->rings)
        spec->unsupported = "it counts only in a hypervisor: add u or k";
    return true;
}

bool pmu_apply_suffixes(const struct pmu_parser *parser, struct pmu_span text,
                        struct pmu_spec *spec)
{
    while (!pmu_span_empty(text)) {
        text.start++;

        struct pmu_span word = pmu_span_before(text, ":");
        bool is_term = pmu_is_term(word);

        /* To libpfm4 e is "edge" and i "invert"; to perf e is "exclusive" and I "not idle". */
        if (pmu_is_modifiers(word) && !(spec->entry && is_term && *word.start == 'e'))
            is_term = false;
        else if (!is_term && spec->entry)
            return pmu_fail_unknown(parser, (struct pmu_span){spec->name.start, word.end});
        if (!(is_term ? pmu_apply_term : pmu_apply_modifiers)(parser, word, spec))
            return false;
        text.start = word.end;
    }
    return true;
}
