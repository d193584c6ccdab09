/*
 * The table that declares a command: its help and its options. The table of command NAME is
 * kernel/commands/NAME.def, which is included once, after defining OPTIONS as the structure
 * that the options fill in. The host command reads the same file as Python expressions, so a table
 * holds only calls of these macros, and comments that have their lines to themselves.
 */
#ifndef KERNEL_REQUEST_USAGE_H
#define KERNEL_REQUEST_USAGE_H

#include "lib/base.h"

#define HELP_COLUMNS 80

struct word_list {
    const char **words;
    size_t count;
};

static inline const char *word_list_last(const struct word_list *list)
{
    return list->words[list->count - 1];
}

enum option_type {
    OPTION_FLAG,
    OPTION_TALLY,
    OPTION_CONSTANT,
    OPTION_COUNT,
    OPTION_TEXT,
    OPTION_TEXTS,
    OPTION_CHOICE,
    OPTION_OUTPUT_FILE,
    OPTION_ASSEMBLY,
    OPTION_HOST_ONLY,
    OPTION_SWEEP,
};

struct option {
    const char *letter, *name; /* with their dashes; the letter may be "" */
    const char *value_name;    /* "" if it takes no value */
    const char *help;          /* "" hides the option */
    enum option_type type;
    size_t offset;
    uint64_t least, most;
    unsigned constant;
    const char *const *choices; /* ends with NULL */
    const char *code_option;
};

struct usage {
    const char *name, *synopsis, *summary, *details;
    const struct option *options; /* ends with a zeroed one */
};

/* Defines NAME_usage. `operands` is for the host: NO_WORKLOAD, TAKES_WORKLOAD or, with each in one
 * word, TAKES_WORKLOADS. */
#define USAGE(name, operands, synopsis, summary, details, ...)                                     \
    const struct usage name##_usage = {#name, synopsis, summary, details,                          \
                                       (const struct option[]){__VA_ARGS__ __VA_OPT__(, ){0}}}

/* clang-format off */
#define OPTION(letter, name, value_name, type, help) {letter, name, value_name, help, type}

/* A field of any other C type does not compile. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIELD(option_type, c_type, field)                                                          \
    .type = option_type, .offset = _Generic(((OPTIONS *)0)->field, c_type: offsetof(OPTIONS, field))
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* The types. TALLY counts how often it is given, TEXTS keeps every value, and CHOICE stores the
 * word's position, counted from 1. */
#define FLAG(field)            FIELD(OPTION_FLAG, bool, field)
#define TALLY(field)           FIELD(OPTION_TALLY, unsigned, field)
#define CONSTANT(field, value) FIELD(OPTION_CONSTANT, unsigned, field), .constant = (value)
#define COUNT(field, from, to) FIELD(OPTION_COUNT, uint64_t, field), .least = (from), .most = (to)
#define TEXT(field)            FIELD(OPTION_TEXT, const char *, field)
#define TEXTS(field)           FIELD(OPTION_TEXTS, struct word_list, field)
#define CHOICE(field, ...)                                                                         \
    FIELD(OPTION_CHOICE, unsigned, field), .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* The host hands an input file to the image, writes an output file itself, and turns assembly
 * language into a file for the option that is named. It also keeps any other HOST_ONLY option. */
#define INPUT_FILE(field)  TEXT(field)
#define INPUT_FILES(field) TEXTS(field)
#define OUTPUT_FILE()      .type = OPTION_OUTPUT_FILE
#define ASSEMBLY(option)   .type = OPTION_ASSEMBLY, .code_option = (option)
#define HOST_ONLY()        .type = OPTION_HOST_ONLY

/* It has no field: see kernel/commands/sweeping.h. */
#define SWEEP() .type = OPTION_SWEEP

/* Prints the command's help. */
void usage_print(const struct usage *usage);

#endif
