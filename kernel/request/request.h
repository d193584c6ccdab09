/* A request is text: settings, then commands. The command line, bareperf.conf and the shell all
 * come through here. */
#ifndef KERNEL_REQUEST_REQUEST_H
#define KERNEL_REQUEST_REQUEST_H

#include "kernel/log/status.h"
#include "kernel/request/files.h"

struct request {
    const char *text;
    const char *source; /* the name that errors give with a line number, or NULL for neither */
};

/* Decodes a file, however an editor saved it, into scratch memory. */
bool request_from_file(const struct file *file, struct request *request, struct problem *problem);

/* Applies the valid settings in silence, since there may be no console yet. Returns whether any
 * command follows them. */
bool request_apply_settings(const struct request *request);

/* Reports the settings that are not valid. */
enum status request_check_settings(const struct request *request);

/* Runs every command, whatever became of those before it, and returns the worst status. */
enum status request_run(const struct request *request);

#endif
