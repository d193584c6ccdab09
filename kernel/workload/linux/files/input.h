/*
 * The standard input, where that is a pipe or a terminal on the host. Whether the next piece had
 * come when the program looked is one of the host's answers, so every run finds the same.
 */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_INPUT_H
#define KERNEL_WORKLOAD_LINUX_FILES_INPUT_H

#include "kernel/workload/linux/files/node.h"

/* For each run. */
struct node *input_stream_create(void);

/* These wake the tasks that wait for input, if it comes. The first is for the end of a turn. The
 * second, for when no task can run, waits for up to so much real time, and says if it woke any. */
void input_look_again(void);
bool input_wait(uint64_t ns);

#endif
