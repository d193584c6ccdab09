#include "kernel/bench/config.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"
#include "pmu/registers.h"

#define LARGEST_EVENT 0xfff  /* AMD's have twelve bits */
#define LARGEST_UMASK 0xffff /* Intel's newest have sixteen */

#define NO_BREAK_SPACE  "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct {
    const char *name;
    uint64_t most; /* 0 for a field that takes no value */
    uint64_t select_bit;
    uint32_t msr;
} fields[CONFIG_FIELDS] = {
    [CONFIG_CMSK] = {"CMSK", .most = 0xff},
    [CONFIG_ANY_THREAD] = {"AnyT", .select_bit = PMU_SELECT_ANY_THREAD},
    [CONFIG_EDGE] = {"EDG", .select_bit = PMU_SELECT_EDGE},
    [CONFIG_INVERT] = {"INV", .select_bit = PMU_SELECT_INVERT},
    [CONFIG_TAKEN_ALONE] = {"TakenAlone", .most = 0},
    [CONFIG_COUNTER] = {"CTR", .most = PMU_MAX_GENERAL - 1},
    [CONFIG_MSR_3F6H] = {"MSR_3F6H", UINT64_MAX, .msr = PMU_MSR_PEBS_LD_LAT},
    [CONFIG_MSR_PF] = {"MSR_PF", UINT64_MAX, .msr = PMU_MSR_PEBS_FRONTEND},
    [CONFIG_MSR_RSP0] = {"MSR_RSP0", UINT64_MAX, .msr = PMU_MSR_OFFCORE_RSP0},
    [CONFIG_MSR_RSP1] = {"MSR_RSP1", UINT64_MAX, .msr = PMU_MSR_OFFCORE_RSP1},
};

/* Lines pasted from a web page bring no-break spaces, and joined files a byte-order mark. */
static const char *skip_space(const char *text)
{
    for (;;) {
        text = skip_blanks(text);
        const char *after = after_prefix(text, NO_BREAK_SPACE);

        if (!after && !(after = after_prefix(text, BYTE_ORDER_MARK)))
            return text;
        text = after;
    }
}

static bool ends_line(char c)
{
    return !c || c == '\n' || c == '\r';
}

static const char *end_of_word(const char *text)
{
    while (!ends_line(*text) && skip_space(text) == text)
        text++;
    return text;
}

/* Removes what stands before the next dot from `*code`, which becomes NULL after the last part. */
static char *take_part(char **code)
{
    char *part = *code, *dot = strchr(part, '.');

    if (dot)
        *dot = '\0';
    *code = dot ? dot + 1 : NULL;
    return part;
}

static bool parse_hex(const char *text, uint64_t most, uint64_t *value)
{
    const char *bare = after_prefix(text, "0x") ? text + 2 : text;

    *value = 0;
    for (text = bare; hex_digit(*text) >= 0 && *value <= most; text++)
        *value = *value * 16 + hex_digit(*text);
    return text != bare && !*text && *value <= most;
}

static bool parse_field_value(enum config_field field, const char *text, struct config_line *line,
                              struct problem *problem)
{
    uint64_t most = fields[field].most;
    const char *end = text ? scan_number(text, &line->values[field]) : NULL;

    line->given |= 1U << field;
    if (!most)
        return !text || problem_set(problem, "%s takes no value", fields[field].name);
    if (end && !*end && line->values[field] <= most)
        return true;
    return problem_set(problem, "%s needs a number up to %#lx, as in %s=1 or %s=0x1",
                       fields[field].name, most, fields[field].name, fields[field].name);
}

static bool parse_field(char *text, struct config_line *line, struct problem *problem)
{
    struct suggestion suggestion = {.word = text};
    char *equals = strchr(text, '=');

    if (equals)
        *equals = '\0';
    for (unsigned field = 0; field < CONFIG_FIELDS; field++) {
        if (same_name(text, fields[field].name))
            return parse_field_value(field, equals ? equals + 1 : NULL, line, problem);
        suggestion_offer(&suggestion, fields[field].name);
    }
    return problem_unknown(problem, "field", &suggestion,
                           "there are CMSK, AnyT, EDG, INV, TakenAlone, CTR, MSR_3F6H, MSR_PF, "
                           "MSR_RSP0 and MSR_RSP1");
}

/* `line->name` holds the code. */
static bool parse_code(struct config_line *line, struct problem *problem)
{
    char copy[sizeof(line->name)], *rest = memcpy(copy, line->name, sizeof(copy));

    if (!parse_hex(take_part(&rest), LARGEST_EVENT, &line->event) || !rest ||
        !parse_hex(take_part(&rest), LARGEST_UMASK, &line->umask))
        return problem_set(problem,
                           "'%.60s' is not an event and a unit mask in hexadecimal: write a line "
                           "such as 'C0.00 INST_RETIRED', or start a comment with #",
                           line->name);
    while (rest)
        if (!parse_field(take_part(&rest), line, problem))
            return false;
    return true;
}

static bool copy_name(struct config_line *line, const char *start, const char *end,
                      struct problem *problem)
{
    if (end - start > CONFIG_MAX_NAME)
        return problem_set(problem, "'%.40s...' is longer than %d bytes", start, CONFIG_MAX_NAME);
    format(line->name, sizeof(line->name), "%.*s", (int)(end - start), start);
    return true;
}

static bool parse_line(const char *code, struct config_line *line, struct problem *problem)
{
    const char *code_end = end_of_word(code), *name = skip_space(code_end), *name_end = name;

    *line = (struct config_line){0};
    if (!copy_name(line, code, code_end, problem) || !parse_code(line, problem))
        return false;
    /* Taken for a name, a field that strayed from its code would silently count another event. */
    if (*name == '.')
        return problem_set(problem, "a space parts '%.60s' from its fields: remove it", line->name);
    for (const char *word = name; !ends_line(*word) && *word != '#'; word = skip_space(name_end))
        name_end = end_of_word(word);
    return name == name_end || copy_name(line, name, name_end, problem);
}

enum config_result config_next(struct config_reader *reader, struct config_line *line,
                               struct problem *problem)
{
    while (*reader->next) {
        const char *start = skip_space(reader->next), *end = start;

        while (!ends_line(*end))
            end++;
        /* A file that was converted twice ends its lines with CR CR LF. */
        while (end[0] == '\r' && (end[1] == '\n' || (end[1] == '\r' && end[2] == '\n')))
            end++;
        reader->next = *end ? end + 1 : end;
        reader->line++;
        if (!ends_line(*start) && *start != '#')
            return parse_line(start, line, problem) ? CONFIG_LINE : CONFIG_BAD;
    }
    return CONFIG_END;
}

static bool has_field(const struct config_line *line, enum config_field field)
{
    return line->given >> field & 1;
}

static uint64_t select_of(const struct config_line *line)
{
    uint64_t select = (line->event & PMU_SELECT_EVENT) | (line->umask << 8 & PMU_SELECT_UMASK) |
                      (line->event << 24 & PMU_SELECT_EVENT_HIGH) |
                      (line->umask << 32 & PMU_SELECT_UMASK2) |
                      line->values[CONFIG_CMSK] << PMU_SELECT_THRESHOLD_SHIFT;

    for (unsigned field = 0; field < CONFIG_FIELDS; field++)
        if (has_field(line, field))
            select |= fields[field].select_bit;
    return select;
}

/* A line may name both off-core registers; the event's code says which of them it reads. */
static bool set_filter(const struct config_line *line, struct pmu_event *event)
{
    bool wanted = false;

    for (unsigned field = 0; field < CONFIG_FIELDS; field++) {
        if (!has_field(line, field) || !fields[field].msr)
            continue;
        if (fields[field].msr == event->extra_msr) {
            event->extra_value = line->values[field];
            return true;
        }
        wanted = true;
    }
    return !wanted;
}

void config_make_event(const struct config_line *line, const struct pmu_caps *caps,
                       struct pmu_event *event)
{
    bool amd = caps->features & PMU_HAS_AMD_REGISTERS;

    pmu_event_raw(caps, select_of(line), PMU_RING_ALL, event);
    if (event->status == PMU_NOT_SUPPORTED)
        return;
    event->alone |= has_field(line, CONFIG_TAKEN_ALONE);
    if (has_field(line, CONFIG_COUNTER))
        event->slots &= PMU_SLOT_BIT(line->values[CONFIG_COUNTER]);
    /* The other vendor has bits in the same places, which mean something else. */
    if ((amd ? line->umask : line->event) > 0xff)
        pmu_event_unsupported(event, "its code is too wide for this vendor's CPUs");
    else if (!event->slots)
        pmu_event_unsupported(event, "this CPU cannot count it on the counter that CTR names");
    else if (!set_filter(line, event))
        pmu_event_unsupported(event, "on this CPU it does not use the MSR that the line sets");
}
