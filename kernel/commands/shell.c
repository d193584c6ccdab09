#include "kernel/shell/shell.h"

#include "kernel/machine/consoles.h"
#include "kernel/request/command.h"

static enum status run_shell(int argc, char **argv)
{
    if (argc > 1)
        return log_error(STATUS_BAD_REQUEST,
                         "shell takes no arguments, not '%.60s': give files with --file", argv[1]);
    if (shell_is_running())
        return log_error(STATUS_BAD_REQUEST, "the shell is running already");
    if (!consoles_serial())
        return log_error(STATUS_UNAVAILABLE,
                         "the shell needs a serial port, and none was found: name one with "
                         "console=, or put the commands in bareperf.conf");
    return shell_run(consoles_serial());
}

#include "kernel/commands/shell.def"
COMMAND(shell, run_shell);
