/* What a signal handler finds on its stack, laid out as Linux's struct rt_sigframe. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_SIGNAL_FRAME_H
#define KERNEL_WORKLOAD_LINUX_TASKS_SIGNAL_FRAME_H

#include "kernel/workload/linux/tasks/signal.h"

/* Turns the current task to a handler. False if its stack cannot take the frame. */
bool signal_frame_push(unsigned number, const struct signal_action *action, uint64_t old_mask);

/* The most that that takes of a stack. */
uint64_t signal_frame_size(void);

/* Takes it back from one. False if the frame cannot be read. */
bool signal_frame_pop(void);

/* Writes a siginfo_t, and returns 0 or -EFAULT. */
int64_t signal_write_info(uint64_t address, unsigned number, struct signal_cause cause);

/* The flags of sigaltstack(2). */
int signal_stack_flags(void);

#endif
