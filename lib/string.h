/* Comparing names. Letter case means ASCII letter case. */
#ifndef LIB_STRING_H
#define LIB_STRING_H

#include "lib/base.h"

static inline char to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

const char *skip_blanks(const char *text);

/* Equal but for letter case. */
bool same_name(const char *a, const char *b);

/* What follows `prefix` in `text`, in any letter case; NULL if `text` starts otherwise. */
const char *after_prefix(const char *text, const char *prefix);

/* `*` stands for any text, and `?` for one character. */
bool glob_matches(const char *name, const char *pattern, bool minds_case);

/* Whether `pattern` occurs in `name`, in any letter case. A pattern with `*` or `?` is a glob and
 * must match the whole name. */
bool name_matches(const char *name, const char *pattern);

/* What follows the last of any of `separators`, or else all of `text`. */
const char *after_last(const char *text, const char *separators);

/* What follows the last slash or backslash. */
const char *base_name(const char *path);

#endif
