/* A request's words, and every small parser that a word is given to. */
#include <stdlib.h>
#include <string.h>

#include "kernel/machine/cpu_set.h"
#include "kernel/measure/expect.h"
#include "kernel/request/options.h"
#include "kernel/request/settings.h"
#include "kernel/request/words.h"
#include "lib/number.h"

static bool try_value(void *unused, const struct option *option, const char *value,
                      struct problem *problem)
{
    struct expectation expectation;
    struct cpu_set cpus = {0};
    uint64_t number = 0;

    (void)unused;
    if (!value)
        return true;
    option_count(option, value, 1, 1000, &number, problem);
    parse_size(value, &number);
    cpu_set_parse(&cpus, value, MAX_CPUS, problem);
    if (expectation_parse(value, &expectation, problem))
        expectation_holds(&expectation, number);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct option options[] = {
        {"cpu", 'C', true}, {"json", 'j', false}, {"expect", OPTION_LONG_ONLY, true}, {0}};
    static struct words words;
    char *text = strndup((const char *)data, size);
    struct word_reader reader = {.next = text, .line = 1};
    struct problem problem;

    words.storage = malloc(strlen(text) + 1);
    for (enum words_result result; (result = words_next(&reader, &words, &problem)) != WORDS_END;) {
        struct settings scratch = {0};

        if (result != WORDS_COMMAND)
            continue;
        if (is_setting(words.word[0]))
            settings_apply(&scratch, words.word[0], &problem);
        options_parse(words.count, words.word, options, try_value, NULL, &problem);
    }
    free(words.storage);
    free(text);
    return 0;
}
