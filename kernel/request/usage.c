#include "kernel/request/usage.h"

#include "kernel/log/log.h"
#include "lib/format.h"
#include "lib/libc.h"

#define FORM_SIZE 64
#define FORM_GAP  3

/* Such as "-e, --event EVENTS". */
static const char *form_of(const struct option *option, char form[FORM_SIZE])
{
    return format(form, FORM_SIZE, "%s%s%s%s%s", option->letter, *option->letter ? ", " : "",
                  option->name, *option->value_name ? " " : "", option->value_name);
}

void usage_print(const struct usage *usage)
{
    char form[FORM_SIZE];
    size_t longest = 0;

    log_text("usage: %s%s%s\n\n", usage->name, *usage->synopsis ? " " : "", usage->synopsis);
    log_paragraph(HELP_COLUMNS, "", "", 0, usage->summary);
    log_text("\n%s%s", usage->details, usage->options->name ? "\nOptions:\n" : "");
    for (const struct option *option = usage->options; option->name; option++)
        if (*option->help)
            longest = max_u64(longest, strlen(form_of(option, form)));
    for (const struct option *option = usage->options; option->name; option++)
        log_paragraph(HELP_COLUMNS, "  ", form_of(option, form), longest + FORM_GAP, option->help);
}
