#include "kernel/request/options.h"

#include "arch/memory.h"
#include "kernel/log/log.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define NAME_SIZE 64

struct parser {
    const struct option *table;
    int argc, next;
    char **argv;
    char *options;
    struct problem *problem;

    /* Without `options`: the one option that is looked for, and its values. */
    const char *wanted;
    struct word_list *found;
};

static bool read_count(const struct option *option, const char *value, uint64_t *count,
                       struct problem *problem)
{
    if (parse_count(value, count) && *count >= option->least && *count <= option->most)
        return true;
    return problem_set(problem, "%s takes a whole number from %'lu to %'lu, not '%.60s'",
                       option->name, option->least, option->most, value);
}

static bool read_choice(const struct option *option, const char *value, unsigned *position,
                        struct problem *problem)
{
    char known[NAME_SIZE] = "";

    for (unsigned i = 0; option->choices[i]; i++) {
        *position = i + 1;
        if (same_name(value, option->choices[i]))
            return true;
        format_append(known, sizeof(known), "%s%s", i ? " or " : "", option->choices[i]);
    }
    return problem_set(problem, "%s takes %s%s, not '%.60s'", option->name,
                       option->choices[1] ? "" : "only ", known, value);
}

static bool append(const struct parser *parser, struct word_list *list, const char *value)
{
    if (!list->words && !(list->words = SCRATCH_ARRAY(const char *, parser->argc)))
        return problem_set(parser->problem, "not enough memory for the options");
    list->words[list->count++] = value;
    return true;
}

static bool store(const struct parser *parser, const struct option *option, const char *value)
{
    if (!parser->options)
        return strcmp(option->name, parser->wanted) != 0 || append(parser, parser->found, value);
    void *field = parser->options + option->offset;

    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TALLY:
        ++*(unsigned *)field;
        break;
    case OPTION_CONSTANT:
        *(unsigned *)field = option->constant;
        break;
    case OPTION_COUNT:
        return read_count(option, value, field, parser->problem);
    case OPTION_TEXT:
        *(const char **)field = value;
        break;
    case OPTION_TEXTS:
        return append(parser, field, value);
    case OPTION_CHOICE:
        return read_choice(option, value, field, parser->problem);
    case OPTION_OUTPUT_FILE:
        log_note("the image writes no files: give its log to `bareperf report %s %s`", option->name,
                 value);
        break;
    case OPTION_HOST_ONLY:
        log_note("%s is an option of the bareperf command, and has no effect in the image",
                 option->name);
        break;
    case OPTION_SWEEP:
        break;
    case OPTION_ASSEMBLY:
        return problem_set(parser->problem,
                           "%s needs an assembler, and the image has none: give machine code with "
                           "%s FILE, or go through the bareperf command",
                           option->name, option->code_option);
    }
    return true;
}

/* `value` is the one that came in the option's own word, if any. */
static bool take(struct parser *parser, const struct option *option, const char *value)
{
    if (value && !*option->value_name)
        return problem_set(parser->problem, "option %s takes no value", option->name);
    if (value || !*option->value_name)
        return store(parser, option, value);
    if (parser->next == parser->argc)
        return problem_set(parser->problem, "option %s needs a value",
                           parser->argv[parser->next - 1]);
    return store(parser, option, parser->argv[parser->next++]);
}

static const struct option *find_name(const struct option *table, const char *name)
{
    while (table->name && !same_name(table->name, name))
        table++;
    return table->name ? table : NULL;
}

static const struct option *find_letter(const struct option *table, char letter)
{
    while (table->name && !(*table->letter && table->letter[1] == letter))
        table++;
    return table->name ? table : NULL;
}

static bool refuse_unknown(const struct parser *parser, const char *word, const char *name)
{
    const struct option *other_case = find_letter(parser->table, word[1] ^ ('a' - 'A'));
    struct suggestion suggestion = {.word = name};
    char advice[NAME_SIZE];

    for (const struct option *option = parser->table; option->name; option++)
        suggestion_offer(&suggestion, option->name);
    if (other_case && !word[2])
        suggestion.best = other_case->letter;
    suggestion.word = word;
    return problem_unknown(parser->problem, "option", &suggestion,
                           format(advice, sizeof(advice), "try `%s --help`", parser->argv[0]));
}

static bool take_letters(struct parser *parser, const char *word, const char *name)
{
    char with_two_dashes[1 + NAME_SIZE];

    /* `-repeat` is a name short of a dash, not -r with the value "epeat". */
    if (find_name(parser->table, format(with_two_dashes, sizeof(with_two_dashes), "-%s", name)))
        return refuse_unknown(parser, word, name);
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option *option = find_letter(parser->table, *letter);

        if (!option)
            return refuse_unknown(parser, word, name);
        if (*option->value_name)
            return take(parser, option, letter[1] ? letter + 1 : NULL);
        if (!take(parser, option, NULL))
            return false;
    }
    return true;
}

static bool take_prefix(struct parser *parser, const char *word, const char *name,
                        const char *value)
{
    const struct option *found = NULL;
    struct name_list candidates = {0};

    for (const struct option *option = parser->table; option->name; option++) {
        if (!after_prefix(option->name, name))
            continue;
        found = option;
        name_list_add(&candidates, "", option->name);
    }
    if (candidates.count > 1)
        return problem_set(parser->problem, "option '%s' is ambiguous: it starts %s", name,
                           name_list_text(&candidates));
    return found ? take(parser, found, value) : refuse_unknown(parser, word, name);
}

static bool take_word(struct parser *parser, const char *word)
{
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    char name[NAME_SIZE];

    format(name, sizeof(name), "%.*s", equals ? (int)(equals - word) : NAME_SIZE, word);
    const struct option *option = find_name(parser->table, name);

    if (option)
        return take(parser, option, value);
    if (find_letter(parser->table, word[1]))
        return take_letters(parser, word, name);
    return take_prefix(parser, word, name, value);
}

static int parse(struct parser *parser)
{
    while (parser->next < parser->argc) {
        const char *word = parser->argv[parser->next];

        if (word[0] != '-' || !word[1])
            break;
        parser->next++;
        if (strcmp(word, "--") == 0)
            break;
        if (!take_word(parser, word))
            return -1;
    }
    return parser->next;
}

int options_parse(const struct usage *usage, int argc, char **argv, void *options,
                  struct problem *problem)
{
    return parse(&(struct parser){usage->options, argc, 1, argv, options, problem, NULL, NULL});
}

int options_find(const struct usage *usage, const char *name, int argc, char **argv,
                 struct word_list *values, struct problem *problem)
{
    return parse(&(struct parser){usage->options, argc, 1, argv, NULL, problem, name, values});
}
