/*
 * The shell takes lines from a person and uploads from the host command, on one serial line.
 *
 * Typed commands, their prompts and their echo belong to the log that is open. An upload ends that
 * log and gets a whole one of its own; the next typed command begins another.
 */
#ifndef KERNEL_SHELL_SHELL_H
#define KERNEL_SHELL_SHELL_H

#include "arch/uart.h"
#include "kernel/log/status.h"

/* Returns after shell_leave(), with a log open. Errors are reported. */
enum status shell_run(struct uart *serial);

bool shell_is_running(void);

/* Makes the running shell return once it has finished the current request. */
void shell_leave(void);

#endif
