/* What went wrong in the current log, kept so that the last screen can say it again. */
#ifndef KERNEL_LOG_SUMMARY_H
#define KERNEL_LOG_SUMMARY_H

#include "kernel/log/status.h"
#include "lib/base.h"

#define SUMMARY_TROUBLES 6

/* Starts out zeroed. Six troubles of two lines each leave room on a screen of 80 by 25. */
extern struct summary {
    unsigned commands, failed_commands;
    unsigned trouble_count;
    char troubles[SUMMARY_TROUBLES][140]; /* the first ones, cut to fit */
    bool command_has_error;
} summary;

void summary_add_error(const char *message);
void summary_add_command(const char *name, enum status status);

const char *status_meaning(enum status status);

#endif
