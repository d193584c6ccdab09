#include "kernel/request/sweep.h"

#include "kernel/request/limits.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define ITEM_SIZE (LONGEST_PARAMETER_VALUE + 1)

struct range {
    uint64_t first, last, step;
    bool multiplies;
};

/* Counts the values of a list, and copies out the one that is wanted. */
struct walk {
    uint64_t count, wanted;
    char *value; /* or NULL */
    struct problem *problem;
};

static const char *find_dots(const char *item)
{
    for (; *item; item++)
        if (item[0] == '.' && item[1] == '.')
            return item;
    return NULL;
}

/* A path such as ../data is not a range. */
static bool is_range(const char *item)
{
    return is_digit(item[*item == '-']) && find_dots(item);
}

static bool read_part(const char *start, const char *end, uint64_t *number)
{
    char text[ITEM_SIZE];

    return parse_size(format(text, sizeof(text), "%.*s", (int)(end - start), start), number);
}

static bool read_range(const char *item, struct range *range, struct problem *problem)
{
    const char *dots = find_dots(item), *sign = dots + 2, *end = item + strlen(item);

    while (*sign && *sign != '+' && *sign != '*')
        sign++;
    *range = (struct range){.step = 1, .multiplies = *sign == '*'};
    if (!read_part(item, dots, &range->first) || !read_part(dots + 2, sign, &range->last) ||
        (*sign && !read_part(sign + 1, end, &range->step)))
        return problem_set(problem,
                           "--sweep takes ranges of whole numbers, such as 1..16, 0..64+8 or "
                           "4K..64M*2, not '%.60s'",
                           item);
    if (range->last < range->first)
        return problem_set(problem, "the range '%.60s' of --sweep ends below its start", item);
    if (range->multiplies ? !range->first || range->step < 2 : !range->step)
        return problem_set(problem, "the range '%.60s' of --sweep never gets past its start", item);
    return true;
}

static bool walk_range(struct walk *walk, const char *item)
{
    struct range range;

    if (!read_range(item, &range, walk->problem))
        return false;
    for (uint128_t value = range.first; value <= range.last && walk->count <= MAX_SWEEP_POINTS;
         value = range.multiplies ? value * range.step : value + range.step)
        if (walk->count++ == walk->wanted && walk->value)
            format(walk->value, ITEM_SIZE, "%lu", (uint64_t)value);
    return true;
}

static bool walk_item(struct walk *walk, const char *start, const char *end)
{
    char item[ITEM_SIZE];

    while (end > start && is_blank(end[-1]))
        end--;
    if (start == end)
        return problem_set(walk->problem, "a list of --sweep has an empty value");
    if (end - start > LONGEST_PARAMETER_VALUE)
        return problem_set(walk->problem, "the value '%.40s...' of --sweep is longer than %d bytes",
                           start, LONGEST_PARAMETER_VALUE);
    if (is_range(format(item, sizeof(item), "%.*s", (int)(end - start), start)))
        return walk_range(walk, item);
    if (walk->count++ == walk->wanted && walk->value)
        format(walk->value, ITEM_SIZE, "%s", item);
    return true;
}

static bool walk_list(struct walk *walk, const char *list)
{
    for (;;) {
        const char *comma = strchr(list, ',');

        if (!walk_item(walk, skip_blanks(list), comma ? comma : list + strlen(list)))
            return false;
        if (!comma)
            return true;
        list = comma + 1;
    }
}

static bool may_be_in_name(char c, bool is_first)
{
    return is_letter(c) || c == '_' || (!is_first && (is_digit(c) || c == '-'));
}

static bool add_parameter(struct sweep *sweep, const char *option, struct problem *problem)
{
    size_t index = sweep->parameters.count++, length = 0;
    char *name = sweep->parameters.list[index].name;
    struct walk walk = {.problem = problem};

    while (may_be_in_name(option[length], !length))
        length++;
    if (!length || length > LONGEST_PARAMETER_NAME || option[length] != '=')
        return problem_set(
            problem,
            "--sweep takes NAME=LIST, such as size=4K..1M*2, with a NAME of up to %d "
            "letters and digits, not '%.60s'",
            LONGEST_PARAMETER_NAME, option);
    memcpy(name, option, length);
    for (size_t other = 0; other < index; other++)
        if (strcmp(sweep->parameters.list[other].name, name) == 0)
            return problem_set(problem, "--sweep has two lists for %s: join them with a comma",
                               name);
    sweep->lists[index] = option + length + 1;
    if (!walk_list(&walk, sweep->lists[index]))
        return false;
    sweep->lengths[index] = walk.count;
    sweep->points *= walk.count;
    return sweep->points <= MAX_SWEEP_POINTS ||
           problem_set(problem,
                       "with '%.60s' the sweep has more than %'d points: take larger steps, such "
                       "as +100 or *2",
                       option, MAX_SWEEP_POINTS);
}

bool sweep_parse(struct sweep *sweep, const struct word_list *options, struct problem *problem)
{
    *sweep = (struct sweep){.points = 1};
    if (options->count > MAX_PARAMETERS)
        return problem_set(problem, "a command may have at most %d of --sweep", MAX_PARAMETERS);
    for (size_t i = 0; i < options->count; i++)
        if (!add_parameter(sweep, options->words[i], problem))
            return false;
    return true;
}

void sweep_go_to(struct sweep *sweep, uint64_t point)
{
    for (size_t i = sweep->parameters.count; i-- > 0; point /= sweep->lengths[i])
        walk_list(&(struct walk){.wanted = point % sweep->lengths[i],
                                 .value = sweep->parameters.list[i].value},
                  sweep->lists[i]);
}

/* What follows the parameter's {NAME}, if `text` starts with that. */
static const char *after_placeholder(const struct parameter *parameter, const char *text)
{
    const char *name = parameter->name;

    if (*text++ != '{')
        return NULL;
    while (*name && *text == *name)
        text++, name++;
    return !*name && *text == '}' ? text + 1 : NULL;
}

bool sweep_is_used_in(const struct parameter *parameter, const char *word)
{
    while (*word && !after_placeholder(parameter, word))
        word++;
    return *word;
}

size_t sweep_substitute(const struct parameters *parameters, const char *word, char *out)
{
    size_t size = 0;

    while (*word) {
        const struct parameter *each = parameters->list, *end = each + parameters->count;

        while (each < end && !after_placeholder(each, word))
            each++;
        size_t length = each < end ? strlen(each->value) : 1;

        if (out)
            memcpy(out + size, each < end ? each->value : word, length);
        size += length;
        word = each < end ? after_placeholder(each, word) : word + 1;
    }
    if (out)
        out[size] = '\0';
    return size + 1;
}
