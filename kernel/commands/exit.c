#include "kernel/request/command.h"
#include "kernel/shell/shell.h"

static enum status run_exit(int argc, char **argv)
{
    if (argc > 1)
        return log_error(STATUS_BAD_REQUEST, "exit takes no arguments, not '%.60s'", argv[1]);
    if (!shell_is_running())
        return log_error(STATUS_BAD_REQUEST, "exit leaves the shell, and no shell is running");
    shell_leave();
    return STATUS_OK;
}

#include "kernel/commands/exit.def"
COMMAND(exit, run_exit);
