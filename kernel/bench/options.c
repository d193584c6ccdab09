#include "kernel/bench/options.h"

#include "arch/cpu.h"
#include "kernel/request/limits.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define FIELD(name) offsetof(struct bench_options, name)

enum kind {
    FLAG,
    AGGREGATE,
    NO_DEBUGGER,
    /* The rest take a value. */
    NUMBER,
    TEXT,
    LIST,
    NO_ASSEMBLER,
    NO_RINGS,
};

/* Options that nanoBench lacks have two dashes, so that its abbreviations stay unique. */
static const struct row {
    const char *name;
    enum kind kind;
    size_t target; /* the offset of a field, or an aggregate */
    uint64_t least, most;
} rows[] = {
    {"-asm", .kind = NO_ASSEMBLER},
    {"-asm_init", .kind = NO_ASSEMBLER},
    {"-asm_late_init", .kind = NO_ASSEMBLER},
    {"-asm_one_time_init", .kind = NO_ASSEMBLER},
    {"-code", TEXT, .target = FIELD(code_files[PART_SNIPPET])},
    {"-code_init", TEXT, .target = FIELD(code_files[PART_INIT])},
    {"-code_late_init", TEXT, .target = FIELD(code_files[PART_LATE_INIT])},
    {"-code_one_time_init", TEXT, .target = FIELD(code_files[PART_ONE_TIME_INIT])},
    {"-config", LIST, .target = FIELD(configs)},
    {"-msr_config", LIST, .target = FIELD(configs)},
    {"-fixed_counters", FLAG, .target = FIELD(fixed_counters)},
    {"-unroll_count", NUMBER, FIELD(unroll_count), 1, BENCH_MAX_UNROLL_COUNT},
    {"-loop_count", NUMBER, FIELD(loop_count), 0, BENCH_MAX_LOOP_COUNT},
    {"-n_measurements", NUMBER, FIELD(measurements), 1, MAX_REPEATS},
    {"-warm_up_count", NUMBER, FIELD(warm_ups), 0, MAX_REPEATS},
    {"-initial_warm_up_count", NUMBER, FIELD(initial_warm_ups), 0, MAX_REPEATS},
    {"-alignment_offset", NUMBER, FIELD(alignment_offset), 0, BENCH_MAX_ALIGNMENT_OFFSET},
    {"-cpu", NUMBER, FIELD(cpu), 0, MAX_CPUS - 1},
    {"-avg", AGGREGATE, .target = AGGREGATE_AVG},
    {"-median", AGGREGATE, .target = AGGREGATE_MEDIAN},
    {"-min", AGGREGATE, .target = AGGREGATE_MIN},
    {"-max", AGGREGATE, .target = AGGREGATE_MAX},
    {"-range", FLAG, .target = FIELD(range)},
    {"-basic_mode", FLAG, .target = FIELD(basic_mode)},
    {"-no_mem", FLAG, .target = FIELD(no_mem)},
    {"-df", FLAG, .target = FIELD(drain_front_end)},
    {"-no_normalization", FLAG, .target = FIELD(no_normalization)},
    {"-remove_empty_events", FLAG, .target = FIELD(remove_empty_events)},
    {"-verbose", FLAG, .target = FIELD(verbose)},
    {"-usr", NO_RINGS, .most = 1},
    {"-os", NO_RINGS, .most = 1},
    {"-debug", .kind = NO_DEBUGGER},
    {"-e", LIST, .target = FIELD(event_lists)},
    {"--event", LIST, .target = FIELD(event_lists)},
    {"--limit", TEXT, .target = FIELD(limit)},
    {"--take-counters", FLAG, .target = FIELD(take_counters)},
};

static const struct row *find_row(const char *name, struct problem *problem)
{
    struct suggestion suggestion = {.word = name};
    const struct row *found = NULL;
    char candidates[200] = "";
    unsigned matches = 0;

    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        const char *rest = after_prefix(row->name, name);

        if (rest && !*rest)
            return row;
        if (rest) {
            found = row;
            format_append(candidates, sizeof(candidates), "%s%s", matches++ ? ", " : "", row->name);
        }
        suggestion_offer(&suggestion, row->name);
    }
    if (matches == 1)
        return found;
    if (matches)
        problem_set(problem, "option '%s' is ambiguous: it starts %s", name, candidates);
    else
        problem_unknown(problem, "option", &suggestion, "try `bench --help`");
    return NULL;
}

/* `*attached` becomes the value that came in the option's own word, or NULL. */
static const struct row *read_name(const char *word, const char **attached, struct problem *problem)
{
    const char *equals = strchr(word, '=');
    char name[64];

    if (word[0] != '-' || !word[1]) {
        problem_set(problem, "'%.60s' is no option: put the whole snippet in quotes after -asm",
                    word);
        return NULL;
    }
    if (word[1] == 'e' && word[2] && word[2] != '=') {
        *attached = word + 2;
        return find_row("-e", problem);
    }
    *attached = equals ? equals + 1 : NULL;
    format(name, sizeof(name), "%.*s", equals ? (int)(equals - word) : (int)sizeof(name), word);
    return find_row(name, problem);
}

static bool read_number(const struct row *row, const char *value, uint64_t *number,
                        struct problem *problem)
{
    if (parse_count(value, number) && *number >= row->least && *number <= row->most)
        return true;
    return problem_set(problem, "%s takes a whole number from %'lu to %'lu, not '%.60s'", row->name,
                       row->least, row->most, value);
}

static bool apply_switch(const struct row *row, struct bench_options *options,
                         struct problem *problem)
{
    if (row->kind == NO_DEBUGGER)
        return problem_set(problem, "there is no debugger for -debug: end the snippet with int3 to "
                                    "see its registers");
    if (row->kind == AGGREGATE)
        options->aggregate = row->target;
    else
        *((bool *)options + row->target) = true;
    return true;
}

static bool apply_value(const struct row *row, const char *value, struct bench_options *options,
                        struct problem *problem)
{
    void *field = (char *)options + row->target;
    struct word_list *list = field;
    uint64_t unused;

    switch (row->kind) {
    case NUMBER:
        return read_number(row, value, field, problem);
    case TEXT:
        *(const char **)field = value;
        return true;
    case LIST:
        list->words[list->count++] = value;
        return true;
    case NO_RINGS:
        return read_number(row, value, &unused, problem);
    default:
        return problem_set(problem,
                           "%s needs an assembler, and the image has none: give machine code with "
                           "-code%s FILE, or go through the bareperf command",
                           row->name, after_prefix(row->name, "-asm"));
    }
}

static bool has_code(const struct bench_options *options)
{
    for (unsigned part = 0; part < BENCH_PARTS; part++)
        if (options->code_files[part])
            return true;
    return false;
}

bool bench_options_parse(int argc, char **argv, struct bench_options *options,
                         struct problem *problem)
{
    options->unroll_count = 1000;
    options->measurements = 10;
    options->warm_ups = 5;
    for (int next = 1; next < argc;) {
        const char *value;
        const struct row *row = read_name(argv[next++], &value, problem);

        if (!row)
            return false;
        bool takes_value = row->kind >= NUMBER;

        if (value && !takes_value)
            return problem_set(problem, "option %s takes no value", row->name);
        if (!value && takes_value && next == argc)
            return problem_set(problem, "option %s needs a value", row->name);
        if (takes_value ? !apply_value(row, value ? value : argv[next++], options, problem)
                        : !apply_switch(row, options, problem))
            return false;
    }
    return has_code(options) ||
           problem_set(problem, "there is no snippet: give -asm 'ADD RAX, RBX' or -code FILE");
}
