#include "kernel/log/summary.h"

#include "lib/format.h"
#include "lib/libc.h"

struct summary summary;

void summary_add_error(const char *message)
{
    const int room = sizeof(summary.troubles[0]) - sizeof("...");

    if (summary.trouble_count < SUMMARY_TROUBLES)
        format(summary.troubles[summary.trouble_count], sizeof(summary.troubles[0]), "%.*s%s", room,
               message, strlen(message) > (size_t)room ? "..." : "");
    summary.trouble_count++;
    summary.command_has_error = true;
}

/* A check or an expectation fails without an error. */
void summary_add_command(const char *name, enum status status)
{
    char message[sizeof(summary.troubles[0])];

    summary.commands++;
    summary.failed_commands += status != STATUS_OK;
    if (status != STATUS_OK && !summary.command_has_error)
        summary_add_error(format(message, sizeof(message), "command %u, %s: %s", summary.commands,
                                 name, status_meaning(status)));
    summary.command_has_error = false;
}

const char *status_meaning(enum status status)
{
    switch (status) {
    case STATUS_OK:
        return "all went well";
    case STATUS_FAILED:
        return "a check, an expectation or the workload failed";
    case STATUS_BAD_REQUEST:
        return "the request has a mistake";
    case STATUS_FAULT:
        return "a fault or a crash";
    case STATUS_UNAVAILABLE:
        return "this machine cannot measure that";
    default:
        return "a run reached its --limit";
    }
}
