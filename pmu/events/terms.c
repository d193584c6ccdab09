/* Terms (umask=0x11), libpfm4's attributes (:c=1) and modifiers (:u). */
#include "../registers.h"
#include "internal/parser.h"

/* In the order of `enum term` and `fields`. The second spellings are libpfm4's. */
static const char keys[] = "event umask cmask|c edge|e inv|i any|t pc in_tx|intx in_tx_cp|intxcp "
                           "eq config offcore_rsp ldlat frontend config1 u k period name";

enum term {
    TERM_EVENT,
    TERM_UMASK,
    TERM_CMASK,
    TERM_EDGE,
    TERM_INV,
    TERM_ANY,
    TERM_PC,
    TERM_IN_TX,
    TERM_IN_TX_CP,
    TERM_EQ,
    TERM_CONFIG,
    TERM_OFFCORE_RSP,
    TERM_LDLAT,
    TERM_FRONTEND,
    TERM_CONFIG1,
    TERM_USER,
    TERM_KERNEL,
    TERM_PERIOD,
    TERM_NAME,
};

/* The bits of its register that each term's value is spread over, lowest first. */
static const uint64_t fields[] = {
    [TERM_EVENT] = PMU_SELECT_EVENT,
    [TERM_UMASK] = PMU_SELECT_UMASK,
    [TERM_CMASK] = PMU_SELECT_THRESHOLD,
    [TERM_EDGE] = PMU_SELECT_EDGE,
    [TERM_INV] = PMU_SELECT_INVERT,
    [TERM_ANY] = PMU_SELECT_ANY_THREAD,
    [TERM_PC] = PMU_SELECT_PIN_CONTROL,
    [TERM_IN_TX] = PMU_SELECT_IN_TX,
    [TERM_IN_TX_CP] = PMU_SELECT_IN_TX_CP,
    [TERM_EQ] = PMU_SELECT_EQUAL,
    [TERM_CONFIG] = UINT64_MAX,
    [TERM_OFFCORE_RSP] = UINT64_MAX,
    [TERM_LDLAT] = 0xffff,
    [TERM_FRONTEND] = 0xffffff,
    [TERM_CONFIG1] = UINT64_MAX,
    [TERM_USER] = PMU_RING_USER,
    [TERM_KERNEL] = PMU_RING_KERNEL,
    [TERM_PERIOD] = UINT64_MAX,
};

bool pmu_is_term(struct pmu_span key)
{
    return pmu_span_is_hex(key) || pmu_word_index(key, keys) >= 0;
}

static uint64_t field_of(enum term term, bool amd)
{
    if (term == TERM_EVENT && amd)
        return PMU_SELECT_EVENT | PMU_SELECT_EVENT_HIGH;
    if (term == TERM_UMASK && !amd)
        return PMU_SELECT_UMASK | PMU_SELECT_UMASK2;
    return fields[term];
}

/* Spreads `value` over the bits of `field`. Returns false if it does not fit. */
static bool deposit(uint64_t value, uint64_t field, uint64_t *bits)
{
    for (*bits = 0; field; field &= field - 1, value >>= 1)
        if (value & 1)
            *bits |= field & -field;
    return value == 0;
}

static void store(enum term term, uint64_t field, uint64_t bits, struct pmu_draft *draft)
{
    static const uint16_t filter_msrs[] = {PMU_MSR_OFFCORE_RSP0, PMU_MSR_PEBS_LD_LAT,
                                           PMU_MSR_PEBS_FRONTEND, 0};

    if (term <= TERM_CONFIG) {
        /* config= is the ground that other terms stand on, whatever their order. */
        uint64_t replaced = term == TERM_CONFIG ? ~draft->term_fields : field;

        draft->term_values = (draft->term_values & ~replaced) | (bits & replaced);
        draft->term_fields |= field;
    } else if (term <= TERM_CONFIG1) {
        draft->has_filter = true;
        draft->filter = bits;
        draft->filter_msr = filter_msrs[term - TERM_OFFCORE_RSP];
    } else if (term == TERM_PERIOD) {
        draft->period = bits;
    } else {
        *(bits ? &draft->rings : &draft->excluded_rings) |= (unsigned)field;
    }
}

static bool apply_label(const struct pmu_parser *parser, struct pmu_span value,
                        struct pmu_draft *draft)
{
    if (pmu_span_length(value) >= 2 && *value.start == '\'' && value.end[-1] == '\'') {
        value.start++;
        value.end--;
    }
    draft->label = value;
    return !pmu_span_empty(value) || pmu_parse_fail(parser, PMU_PARSE_EMPTY_LABEL, value);
}

bool pmu_apply_term(const struct pmu_parser *parser, struct pmu_span term, struct pmu_draft *draft)
{
    struct pmu_span key = pmu_span_before(term, "=");
    struct pmu_span value = {key.end + (key.end < term.end), term.end};
    bool amd = parser->caps->features & PMU_HAS_AMD_REGISTERS;
    int index = pmu_word_index(key, keys);
    uint64_t number = 1, bits;

    /* libpfm4 takes a hexadecimal number by itself as a unit mask. */
    if (pmu_span_is_hex(term)) {
        index = TERM_UMASK;
        value = term;
        key = pmu_span_of("umask");
    }
    if (index < 0)
        return pmu_parse_fail(parser, PMU_PARSE_UNKNOWN_TERM, key);
    if (index == TERM_NAME)
        return apply_label(parser, value, draft);

    uint64_t field = field_of(index, amd);
    bool is_flag = (field & (field - 1)) == 0;

    if (!(is_flag && key.end == term.end) && !pmu_span_number(value, 10, &number))
        return pmu_parse_fail(parser, PMU_PARSE_NUMBER_EXPECTED, key);
    if (!deposit(number, field, &bits))
        return pmu_parse_fail(parser, PMU_PARSE_NUMBER_TOO_LARGE, term);
    if (amd && index >= TERM_IN_TX && index <= TERM_EQ) {
        /* On AMD these bits would choose another event. */
        if (bits)
            draft->unsupported = "only Intel has the in_tx, in_tx_cp and eq terms";
        return true;
    }
    store(index, field, bits, draft);
    return true;
}

bool pmu_apply_modifiers(const struct pmu_parser *parser, struct pmu_span letters,
                         struct pmu_draft *draft)
{
    bool hypervisor = false;

    for (const char *next = letters.start; next < letters.end; next++) {
        struct pmu_span letter = {next, next + 1};

        if (pmu_lower(*next) == 'u')
            draft->rings |= PMU_RING_USER;
        else if (pmu_lower(*next) == 'k')
            draft->rings |= PMU_RING_KERNEL;
        else if (*next == 'h')
            hypervisor = true;
        else if (pmu_lower(*next) == 'p')
            return pmu_parse_fail(parser, PMU_PARSE_PRECISE, letter);
        else if (!pmu_among(*next, "DH")) /* every event is pinned, and there are no guests */
            return pmu_parse_fail(parser, PMU_PARSE_UNKNOWN_MODIFIER, letter);
    }
    if (hypervisor && !draft->rings)
        return pmu_parse_fail(parser, PMU_PARSE_NO_RING, letters);
    return true;
}

/* Whether a word is made of perf's modifier letters, supported here or not. */
static bool is_modifiers(struct pmu_span word)
{
    while (word.start < word.end && pmu_among(*word.start, "ukhpPGHSDIWebRUK"))
        word.start++;
    return pmu_span_empty(word);
}

bool pmu_apply_suffixes(const struct pmu_parser *parser, struct pmu_span text,
                        struct pmu_draft *draft)
{
    while (!pmu_span_empty(text)) {
        text.start++;

        struct pmu_span word = pmu_span_before(text, ":");
        bool is_term = pmu_is_term(word) || pmu_span_before(word, "=").end < word.end;

        if (pmu_span_empty(word))
            return pmu_parse_fail(parser, PMU_PARSE_MODIFIER_MISSING, word);
        /* To libpfm4 e is "edge" and i "invert"; to perf e is "exclusive" and I "not idle". */
        if (is_modifiers(word) && !(draft->entry && *word.start == 'e'))
            is_term = false;
        else if (!is_term && draft->entry)
            return pmu_fail_unknown(parser, (struct pmu_span){draft->name.start, word.end});
        if (!(is_term ? pmu_apply_term : pmu_apply_modifiers)(parser, word, draft))
            return false;
        text.start = word.end;
    }
    return true;
}
