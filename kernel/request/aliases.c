#include "kernel/request/aliases.h"

#include "kernel/request/files.h"
#include "lib/libc.h"

/* An empty string past the end. */
static const char *take_string(const char **next, const char *end)
{
    const char *string = *next < end ? *next : "";

    *next += *next < end ? strlen(string) + 1 : 0;
    return string;
}

bool alias_find_in(const char *table, size_t size, const char *word, struct alias *alias)
{
    const char *end = table + size;

    if (!size || end[-1])
        return false;
    while (table < end) {
        alias->word = take_string(&table, end);
        alias->target = take_string(&table, end);
        alias->title = take_string(&table, end);
        if (strcmp(alias->word, word) == 0)
            return true;
    }
    return false;
}

bool alias_find(const char *word, struct alias *alias)
{
    const struct file *file = files_find("bareperf.aliases");

    return file && alias_find_in((const char *)file->data, file->size, word, alias);
}
