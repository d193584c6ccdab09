/* A request is text: settings, then commands. The command line, bareperf.conf and the shell all
 * come through here. */
#ifndef KERNEL_REQUEST_REQUEST_H
#define KERNEL_REQUEST_REQUEST_H

#include "kernel/log/status.h"
#include "kernel/machine/saved_log.h"
#include "kernel/request/files.h"

struct request {
    const char *text;
    const char *source; /* the name that errors give with a line number, or NULL for neither */
    bool is_typed;      /* in the shell, where it is too late for settings */
};

/* Decodes a file, however an editor saved it, into scratch memory. */
bool request_from_file(const struct file *file, struct request *request, struct problem *problem);

/* Runs every command, whatever became of those before it, and returns the worst status. */
enum status request_run(const struct request *request);

/* What a boot brings. The command line has the last word, on settings and on which commands run. */
struct boot_request {
    struct request conf, command_line;
    struct request commands; /* those to run; none if they were in a file that cannot be read */
    bool conf_is_passed_over;
    char log_name[LOG_NAME_SIZE]; /* that a `save` in either gives, or empty */
    struct problem problem;       /* empty, or what is wrong with the boot's files */
};

/* Takes in the boot's files and applies its valid settings. There is no console yet, so what was
 * wrong waits for boot_request_check() to report it. */
void boot_request_read(struct boot_request *request, const struct boot_info *boot);
enum status boot_request_check(const struct boot_request *request);

#endif
