#include "kernel/request/command.h"

#define NAME_COLUMNS 8

#include "kernel/commands/help.def"

static enum status run_help(int argc, char **argv)
{
    struct problem problem;

    if (argc > 1) {
        const struct command *asked = command_find(argv[1], &problem);

        if (!asked)
            return log_bad_request(&problem);
        usage_print(asked->usage);
        return STATUS_OK;
    }
    for (const struct command *command = commands_start; command < commands_end; command++)
        log_paragraph(HELP_COLUMNS, "  ", command->usage->name, NAME_COLUMNS,
                      command->usage->summary);
    log_text("\n%s", help_usage.details);
    return STATUS_OK;
}

COMMAND(help, run_help);
