/* A copy of the log in RAM, which `save` puts on the boot volume. */
#ifndef KERNEL_MACHINE_SAVED_LOG_H
#define KERNEL_MACHINE_SAVED_LOG_H

#include "kernel/machine/volume.h"
#include "lib/problem.h"

/* Starts the copy, before the log begins. With a NULL `writer` nothing can be saved. */
void saved_log_open(volume_writer *writer);
bool saved_log_possible(void);

/* Writes the log so far as `name`, or with a number added if that exists. */
bool saved_log_begin(const char *name, struct problem *problem);

/* The name that was chosen, or NULL. */
const char *saved_log_name(void);

/* Appends the rest, after the `end` record. */
bool saved_log_finish(struct problem *problem);

#endif
