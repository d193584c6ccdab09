/* A request's words, and every small parser that a word is given to. */
#include <stdlib.h>
#include <string.h>

#include "arch/memory.h"
#include "arch/smp.h"
#include "kernel/log/log.h"
#include "kernel/machine/cpu_set.h"
#include "kernel/measure/expect.h"
#include "kernel/request/options.h"
#include "kernel/request/settings.h"
#include "kernel/request/words.h"
#include "lib/number.h"

/* These keep the machine's own code out of the link. The table below needs none of them. */
void *memory_scratch(uint64_t size, uint64_t alignment)
{
    (void)size, (void)alignment;
    abort();
}

void log_note(const char *pattern, ...)
{
    (void)pattern;
    abort();
}

unsigned smp_cpu_count(void)
{
    abort();
}

bool smp_is_online(unsigned index)
{
    (void)index;
    abort();
}

struct fuzzed_options {
    struct word_list texts;
    uint64_t count;
    unsigned choice;
    bool flag;
};

#define OPTIONS struct fuzzed_options
USAGE(fuzzed, NO_WORKLOAD, "", "", "", OPTION("-C", "--cpu", "CPUS", TEXTS(texts), ""),
      OPTION("", "--expect", "TEST", TEXTS(texts), ""), OPTION("-j", "--json", "", FLAG(flag), ""),
      OPTION("-r", "--repeat", "N", COUNT(count, 1, 1000), ""),
      OPTION("", "--pmi", "KIND", CHOICE(choice, "nmi", "vector"), ""));

static void try_value(const char *value, struct problem *problem)
{
    struct expectation expectation;
    struct cpu_set cpus = {0};
    uint64_t number = 0;

    parse_count(value, &number);
    parse_size(value, &number);
    cpu_set_parse(&cpus, value, MAX_CPUS, problem);
    if (expectation_parse(value, &expectation, problem))
        expectation_holds(&expectation, number);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *texts[MAX_WORDS];
    static struct words words;
    char *text = strndup((const char *)data, size);
    struct word_reader reader = {.next = text, .line = 1};
    struct problem problem;

    words.storage = malloc(strlen(text) + 1);
    for (enum words_result result; (result = words_next(&reader, &words, &problem)) != WORDS_END;) {
        struct settings scratch = {0};
        struct fuzzed_options options = {.texts.words = texts};

        if (result != WORDS_COMMAND)
            continue;
        if (is_setting(words.word[0]))
            settings_apply(&scratch, words.word[0], &problem);
        options_parse(&fuzzed_usage, words.count, words.word, &options, &problem);
        for (size_t i = 0; i < options.texts.count; i++)
            try_value(texts[i], &problem);
    }
    free(words.storage);
    free(text);
    return 0;
}
