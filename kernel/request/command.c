#include "kernel/request/command.h"

#include "arch/paging.h"
#include "kernel/machine/saved_log.h"
#include "kernel/request/settings.h"
#include "lib/libc.h"
#include "lib/string.h"

const struct command *command_find(const char *name, struct problem *problem)
{
    struct suggestion suggestion = {.word = name};

    for (const struct command *command = commands_start; command < commands_end; command++) {
        if (same_name(name, command->usage->name))
            return command;
        suggestion_offer(&suggestion, command->usage->name);
    }
    if (is_setting(name))
        problem_set(problem,
                    "the setting '%.100s' must stand before the first command of bareperf.conf, as "
                    "settings apply only at boot",
                    name);
    else
        problem_unknown(problem, "command", &suggestion, "`help` lists the commands");
    return NULL;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

enum status command_run(int argc, char **argv)
{
    struct problem problem;
    const struct command *command =
        command_find(asks_for_help(argv[0]) ? "help" : argv[0], &problem);
    struct memory_mark mark = memory_mark();
    enum status status = STATUS_OK;

    if (!command)
        status = log_bad_request(&problem);
    else if (argc > 1 && asks_for_help(argv[1]))
        usage_print(command->usage);
    else
        status = command->run(argc, argv);
    paging_clear_scratch();
    memory_release(mark);
    log_command_done(command ? command->usage->name : argv[0], status);
    saved_log_flush();
    return status;
}
