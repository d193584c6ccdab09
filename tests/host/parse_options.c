/* The image's option parser as a filter: for each line of words, the options and the operands that
 * it finds by the table of the command that the first word names. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/memory.h"
#include "kernel/log/log.h"
#include "kernel/request/options.h"

/* The parser makes a note of an option of this type, with its name and its value. */
#undef OPTION
#define OPTION(letter, name, value_name, unused, help)                                             \
    {                                                                                              \
        letter, name, value_name, help, .type = OPTION_OUTPUT_FILE                                 \
    }

#include "kernel/commands/bench.def"
#include "kernel/commands/check.def"
#include "kernel/commands/compare.def"
#include "kernel/commands/info.def"
#include "kernel/commands/list.def"
#include "kernel/commands/record.def"
#include "kernel/commands/stat.def"

static const struct usage *const tables[] = {&bench_usage, &check_usage, &compare_usage,
                                             &info_usage,  &list_usage,  &record_usage,
                                             &stat_usage};

void *memory_scratch(uint64_t size, uint64_t alignment)
{
    (void)size, (void)alignment;
    abort();
}

void log_note(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    const char *name = va_arg(arguments, const char *), *value = va_arg(arguments, const char *);

    printf("%s(%s) ", name, value ? value : "");
    va_end(arguments);
}

static void parse(const struct usage *usage, int count, char **words)
{
    struct problem problem;
    char options;
    int first = options_parse(usage, count, words, &options, &problem);

    if (first < 0)
        printf("refused\n");
    else
        printf("%d operands\n", count - first);
}

int main(void)
{
    char line[1024], *words[sizeof(line)];

    while (fgets(line, sizeof(line), stdin)) {
        int count = 0;

        for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n"))
            words[count++] = word;
        for (size_t i = 0; count && i < COUNT_OF(tables); i++)
            if (strcmp(tables[i]->name, words[0]) == 0)
                parse(tables[i], count, words);
    }
    return 0;
}
