#include "kernel/report/csv.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/log.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

/* An apostrophe keeps a spreadsheet from taking a name for a formula. */
static bool looks_like_formula(const char *name)
{
    uint64_t unused;
    const char *start = skip_blanks(name);
    const char *after_number = *start == '-' ? scan_millionths(start + 1, &unused) : NULL;

    return *start && strchr("=+-@", *start) && (!after_number || *after_number);
}

void csv_name(const char *name, const char *suffix, const char *separator)
{
    bool quoted = false;

    for (const char *c = name; *c; c++)
        quoted |= *c == '"' || after_prefix(c, separator);
    for (const char *c = suffix; *c; c++)
        quoted |= after_prefix(c, separator) != NULL;
    log_text("%s%s", quoted ? "\"" : "", looks_like_formula(name) ? "'" : "");
    for (const char *c = name; *c; c++)
        log_text(*c == '"' ? "\"%c" : "%c", *c == '\n' ? '?' : *c);
    log_text("%s%s", suffix, quoted ? "\"" : "");
}

void csv_words(const char *text, const char *separator)
{
    for (; *text; text++) {
        if (!is_blank(*separator) && (*text == *separator || *text == '"'))
            continue;
        log_text("%c", *text == *separator ? '_' : *text);
    }
}

void csv_parameters(const char *separator)
{
    for (size_t i = 0; i < benchmark.parameters.count; i++) {
        log_text("%s", separator);
        csv_name(benchmark.parameters.list[i].name, "", separator);
        log_text("%s", separator);
        csv_name(benchmark.parameters.list[i].value, "", separator);
    }
}
