/* Lines that are the values of --sweep and also the words for them; and all of it as aliases. */
#include <stdlib.h>
#include <string.h>

#include "kernel/request/aliases.h"
#include "kernel/request/files.h"
#include "kernel/request/limits.h"
#include "kernel/request/sweep.h"

/* In place of kernel/request/files.c, which needs the image's memory. */
const struct file *files_find(const char *path)
{
    (void)path;
    return NULL;
}

static void substitute(const struct sweep *sweep, const char *word)
{
    size_t size = sweep_substitute(&sweep->parameters, word, NULL);
    char *text = malloc(size);

    if (sweep_substitute(&sweep->parameters, word, text) != size || strlen(text) + 1 != size)
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    const char *lines[MAX_PARAMETERS + 1];
    struct word_list list = {lines, 0};
    struct problem problem;
    struct alias alias;
    struct sweep sweep;

    if (alias_find_in((const char *)data, size, "word", &alias) &&
        strlen(alias.target) + strlen(alias.title) >= size)
        abort();
    while (list.count < COUNT_OF(lines) &&
           (lines[list.count] = strtok(list.count ? NULL : text, "\n")))
        list.count++;
    if (sweep_parse(&sweep, &list, &problem)) {
        if (!sweep.points || sweep.points > MAX_SWEEP_POINTS)
            abort();
        sweep_go_to(&sweep, size % sweep.points);
        for (size_t i = 0; i < list.count; i++)
            substitute(&sweep, lines[i]);
    }
    free(text);
    return 0;
}
