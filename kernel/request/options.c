#include "kernel/request/options.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

struct parser {
    int argc, next;
    char **argv;
    const struct option *table;
    option_handler *handle;
    void *context;
    struct problem *problem;
};

static const struct option *find_name(const struct option *table, const char *text)
{
    for (; table->name; table++) {
        const char *rest = after_prefix(text, table->name);

        if (rest && (!*rest || *rest == '='))
            return table;
    }
    return NULL;
}

static const struct option *find_letter(const struct option *table, char letter)
{
    for (; table->name; table++)
        if (table->id == letter)
            return table;
    return NULL;
}

static bool refuse_unknown(const struct parser *parser, const char *word)
{
    const char *equals = strchr(word, '='), *bare = word + 1 + (word[1] == '-');
    char typed[64];
    struct suggestion suggestion = {
        .word = format(typed, sizeof(typed), "%.*s", equals ? (int)(equals - bare) : 60, bare)};
    const struct option *other_case = find_letter(parser->table, *bare ^ ('a' - 'A'));

    for (const struct option *option = parser->table; option->name; option++)
        suggestion_offer(&suggestion, option->name);
    if (suggestion.best)
        return problem_set(parser->problem, "unknown option '%.100s': did you mean '--%s'?", word,
                           suggestion.best);
    if (other_case && !bare[1])
        return problem_set(parser->problem, "unknown option '%s': did you mean '-%c'?", word,
                           other_case->id);
    return problem_set(parser->problem, "unknown option '%.100s': try `%s --help`", word,
                       parser->argv[0]);
}

/* `attached` is the value that came in the option's own word, if any. */
static bool deliver(struct parser *parser, const struct option *option, const char *attached)
{
    const char *word = parser->argv[parser->next - 1];

    if (attached && !option->takes_value)
        return problem_set(parser->problem, "option --%s takes no value", option->name);
    if (!attached && option->takes_value) {
        if (parser->next == parser->argc)
            return problem_set(parser->problem, "option %s needs a value", word);
        attached = parser->argv[parser->next++];
    }
    return parser->handle(parser->context, option, attached, parser->problem);
}

static bool parse_long(struct parser *parser, const char *word)
{
    const struct option *option = find_name(parser->table, word + 2);
    const char *equals = strchr(word, '=');

    return option ? deliver(parser, option, equals ? equals + 1 : NULL)
                  : refuse_unknown(parser, word);
}

static bool parse_letters(struct parser *parser, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option *option = find_letter(parser->table, *letter);

        /* `-repeat` is a long option short of a dash, not -r with the value "epeat". */
        if (!option || find_name(parser->table, word + 1))
            return refuse_unknown(parser, word);
        if (option->takes_value)
            return deliver(parser, option, letter[1] ? letter + 1 : NULL);
        if (!deliver(parser, option, NULL))
            return false;
    }
    return true;
}

int options_parse(int argc, char **argv, const struct option *table, option_handler *handle,
                  void *context, struct problem *problem)
{
    struct parser parser = {argc, 1, argv, table, handle, context, problem};

    while (parser.next < argc && argv[parser.next][0] == '-' && argv[parser.next][1]) {
        const char *word = argv[parser.next++];

        if (strcmp(word, "--") == 0)
            break;
        if (!(word[1] == '-' ? parse_long : parse_letters)(&parser, word))
            return -1;
    }
    return parser.next;
}

bool option_count(const struct option *option, const char *value, uint64_t least, uint64_t most,
                  uint64_t *count, struct problem *problem)
{
    if (parse_count(value, count) && *count >= least && *count <= most)
        return true;
    return problem_set(problem, "--%s takes a whole number from %'lu to %'lu, not '%.60s'",
                       option->name, least, most, value);
}
