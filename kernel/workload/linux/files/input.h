/*
 * The standard input, where that is a pipe or a terminal on the host. Whether the next piece had
 * come when the program looked is one of the host's answers, so every run finds the same.
 */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_INPUT_H
#define KERNEL_WORKLOAD_LINUX_FILES_INPUT_H

#include "kernel/workload/linux/files/node.h"

/* For each run. */
struct node *input_stream_create(void);

/* For when no task can run: wakes those that wait for input if it has come, or with `waits` once it
 * has. False if it woke none. */
bool input_wake_readers(bool waits);

#endif
