#include "lib/string.h"

#include "lib/libc.h"

const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

const char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (to_lower(*text) != to_lower(*prefix))
            return NULL;
    return text;
}

bool same_name(const char *a, const char *b)
{
    const char *rest = after_prefix(a, b);

    return rest && !*rest;
}

bool glob_matches(const char *name, const char *pattern, bool minds_case)
{
    const char *after_star = NULL, *swallowed = name;

    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            swallowed = name;
        } else if (*pattern == '?' || *pattern == *name ||
                   (!minds_case && to_lower(*pattern) == to_lower(*name))) {
            pattern++, name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++swallowed;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

bool name_matches(const char *name, const char *pattern)
{
    if (strchr(pattern, '*') || strchr(pattern, '?'))
        return glob_matches(name, pattern, false);
    for (size_t start = 0, length = strlen(name); start <= length; start++)
        if (after_prefix(name + start, pattern))
            return true;
    return false;
}

const char *after_last(const char *text, const char *separators)
{
    const char *rest = text;

    for (; *text; text++)
        if (strchr(separators, *text))
            rest = text + 1;
    return rest;
}

const char *base_name(const char *path)
{
    return after_last(path, "/\\");
}
