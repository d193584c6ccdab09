#include "kernel/log/log.h"
#include "kernel/request/command.h"

/* A help text is a usage line, a blank line, a one-line summary, a blank line and the rest. */
static const char *after_lines(const char *text, unsigned count)
{
    while (count && *text)
        count -= *text++ == '\n';
    return text;
}

static enum status run_help(int argc, char **argv)
{
    struct problem problem;
    const struct command *asked = command_find(argc > 1 ? argv[1] : "help", &problem);

    if (!asked)
        return log_bad_request(&problem);
    if (argc > 1) {
        log_text("%s", asked->help);
        return STATUS_OK;
    }
    for (const struct command *command = commands_start; command < commands_end; command++) {
        const char *summary = after_lines(command->help, 2);

        log_text("  %-7s %.*s", command->name, (int)(after_lines(summary, 1) - summary), summary);
    }
    log_text("%s", after_lines(asked->help, 3));
    return STATUS_OK;
}

COMMAND(help, run_help);
