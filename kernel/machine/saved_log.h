/* A copy of the log in RAM, which goes to the boot volume. */
#ifndef KERNEL_MACHINE_SAVED_LOG_H
#define KERNEL_MACHINE_SAVED_LOG_H

#include "kernel/machine/volume.h"
#include "lib/problem.h"

#define LOG_NAME_SIZE 201

/* Starts the copy, before the log begins. With a NULL `writer` nothing can be saved. */
void saved_log_open(volume_writer *writer);
bool saved_log_possible(void);

bool saved_log_can_be_called(const char *name);

/* Writes the log so far as `name`, or with a number added if that exists. */
bool saved_log_begin(const char *name, struct problem *problem);

/* The same at boot, if it is possible, and with a usual name for an empty one. A failure is only
 * noted, as nobody may have asked for the file. */
void saved_log_start(const char *name);

/* Between commands: adds what is new, so that a hang cannot lose it. */
void saved_log_flush(void);

/* The name that was chosen, or NULL. */
const char *saved_log_name(void);

/* Adds the rest, after the `end` record. */
bool saved_log_finish(struct problem *problem);

#endif
