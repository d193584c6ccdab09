/* The options of `bench` from a line of text, for the unit test and the fuzzer. */
#ifndef TESTS_UNIT_BENCH_PARSING_H
#define TESTS_UNIT_BENCH_PARSING_H

#include <string.h>

#include "kernel/commands/bench_options.h"
#include "lib/format.h"

#define MOST_WORDS 64

/* The options point into memory that the next call reuses. Spaces separate the words. */
static inline bool parse_line(const char *line, struct bench_options *options,
                              struct problem *problem)
{
    static char text[1024], *words[MOST_WORDS];
    static const char *configs[MOST_WORDS], *event_lists[MOST_WORDS];
    int count = 0;

    format(text, sizeof(text), "bench %s", line);
    for (char *word = strtok(text, " "); word && count < MOST_WORDS; word = strtok(NULL, " "))
        words[count++] = word;
    *options = (struct bench_options){.configs.words = configs, .event_lists.words = event_lists};
    return bench_options_parse(count, words, options, problem);
}

#endif
