#include "kernel/bench/config.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define LARGEST_EVENT 0xfff  /* AMD's have twelve bits */
#define LARGEST_UMASK 0xffff /* Intel's newest have sixteen */

#define LAST_COUNTER 63

#define MSR_PREFIX      "msr_"
#define NO_BREAK_SPACE  "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct {
    const char *name;
    uint64_t most; /* 0 for a field that takes no value */
} fields[CONFIG_FIELDS] = {
    [CONFIG_CMSK] = {"CMSK", 0xff},
    [CONFIG_ANY_THREAD] = {"AnyT", 0},
    [CONFIG_EDGE] = {"EDG", 0},
    [CONFIG_INVERT] = {"INV", 0},
    [CONFIG_TAKEN_ALONE] = {"TakenAlone", 0},
    [CONFIG_COUNTER] = {"CTR", LAST_COUNTER},
    [CONFIG_MSR_3F6H] = {"MSR_3F6H", UINT64_MAX},
    [CONFIG_MSR_PF] = {"MSR_PF", UINT64_MAX},
    [CONFIG_MSR_RSP0] = {"MSR_RSP0", UINT64_MAX},
    [CONFIG_MSR_RSP1] = {"MSR_RSP1", UINT64_MAX},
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

/* Removes what stands before `separator` from `*text`, which becomes NULL after the last part. */
static char *take_part(char **text, char separator)
{
    char *part = *text, *end = strchr(part, separator);

    if (end)
        *end = '\0';
    *text = end ? end + 1 : NULL;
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

/* One counter, or a list as in Intel's files. Returns its end, or NULL. */
static const char *scan_counters(const char *text, uint64_t *counters)
{
    uint64_t counter;

    for (*counters = 0; (text = scan_number(text, &counter)) && counter <= LAST_COUNTER; text++) {
        *counters |= BIT(counter);
        if (*text != ',')
            return text;
    }
    return NULL;
}

static bool parse_field_value(enum config_field field, const char *text, struct config_line *line,
                              struct problem *problem)
{
    uint64_t most = fields[field].most;
    bool is_list = field == CONFIG_COUNTER;
    const char *end =
        text ? (is_list ? scan_counters : scan_number)(text, &line->values[field]) : NULL;

    line->given |= 1U << field;
    if (!most)
        return !text || problem_set(problem, "%s takes no value", fields[field].name);
    if (end && !*end && (is_list || line->values[field] <= most))
        return true;
    return problem_set(problem, "%s needs a number up to %#lx, as in %s=1 or %s=0x1",
                       fields[field].name, most, fields[field].name, fields[field].name);
}

static bool parse_field(char *text, struct config_line *line, struct problem *problem)
{
    const char *name = take_part(&text, '=');
    struct suggestion suggestion = {.word = name};

    for (unsigned field = 0; field < CONFIG_FIELDS; field++) {
        if (same_name(name, fields[field].name))
            return parse_field_value(field, text, line, problem);
        suggestion_offer(&suggestion, fields[field].name);
    }
    return problem_unknown(problem, "field", &suggestion,
                           "there are CMSK, AnyT, EDG, INV, TakenAlone, CTR, MSR_3F6H, MSR_PF, "
                           "MSR_RSP0 and MSR_RSP1");
}

/* `rest` is a copy of `line->name`, to be cut up. */
static bool parse_code(char *rest, struct config_line *line, struct problem *problem)
{
    if (!parse_hex(take_part(&rest, '.'), LARGEST_EVENT, &line->event) || !rest ||
        !parse_hex(take_part(&rest, '.'), LARGEST_UMASK, &line->umask))
        return problem_set(problem,
                           "'%.60s' is not an event and a unit mask in hexadecimal: write a line "
                           "such as 'C0.00 INST_RETIRED', or start a comment with #",
                           line->name);
    while (rest && !line->is_flawed)
        line->is_flawed = !parse_field(take_part(&rest, '.'), line, problem);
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

static bool parse_msr(const char *text, uint32_t *msr)
{
    const char *digits = after_prefix(text, MSR_PREFIX);
    uint64_t address = 0;
    bool valid = digits && parse_hex(digits, UINT32_MAX, &address);

    *msr = address;
    return valid;
}

static bool parse_write(char *text, struct config_line *line, struct problem *problem)
{
    if (line->write_count == CONFIG_MAX_WRITES)
        return problem_set(problem, "a line may write at most %d MSRs", CONFIG_MAX_WRITES);
    struct msr_value *write = &line->writes[line->write_count++];
    char *value = text;
    const char *name = take_part(&value, '='),
               *end = value ? scan_number(value, &write->value) : NULL;

    if (parse_msr(name, &write->msr) && end && !*end)
        return true;
    return problem_set(problem, "'%.60s' is no write such as msr_700=0x408F34", name);
}

/* Reads the word at `*text` into `line` and moves past it. `*is_last` is false after writes. */
static bool parse_word(const char **text, struct config_line *line, bool *is_last,
                       struct problem *problem)
{
    const char *start = *text, *end = end_of_word(start);
    char copy[sizeof(line->name)], *rest = copy;

    *text = skip_space(end);
    if (!copy_name(line, start, end, problem))
        return false;
    memcpy(copy, line->name, sizeof(copy));
    line->reads_msr |= after_prefix(copy, MSR_PREFIX) != NULL;
    *is_last = !line->reads_msr || !strchr(copy, '=');
    if (!line->reads_msr)
        return parse_code(copy, line, problem);
    if (*is_last)
        return parse_msr(copy, &line->counter_msr) ||
               problem_set(problem, "'%.60s' is no register to read, such as msr_706", copy);
    while (rest)
        if (!parse_write(take_part(&rest, '.'), line, problem))
            return false;
    return true;
}

static bool parse_line(const char *name, struct config_line *line, struct problem *problem)
{
    *line = (struct config_line){0};
    for (bool is_last = false; !is_last;)
        if (!parse_word(&name, line, &is_last, problem))
            return false;
    const char *name_end = name;

    /* Taken for a name, a field that strayed from its code would silently count another event. */
    if (*name == '.' && !line->reads_msr) {
        problem_set(problem, "a space parts '%.60s' from its fields: remove it", line->name);
        line->is_flawed = true;
    }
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
        if (ends_line(*start) || *start == '#')
            continue;
        if (!parse_line(start, line, problem))
            return CONFIG_BAD;
        return line->is_flawed ? CONFIG_FLAWED : CONFIG_LINE;
    }
    return CONFIG_END;
}
