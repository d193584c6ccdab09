/* The loop between a program and the image: system calls, exceptions, and whose turn it is. */
#ifndef KERNEL_WORKLOAD_LINUX_DISPATCH_H
#define KERNEL_WORKLOAD_LINUX_DISPATCH_H

#include "kernel/workload/thread.h"

/* Puts the thread in GS, and turns system calls and the program's exceptions on. */
void dispatch_attach(struct thread *thread, bool simulates_tsc);

/* The CPU may be in any state that a run left it in. */
void dispatch_detach(struct thread *thread);

/* For run_enter(): runs the tasks until the run ends. */
_Noreturn void dispatch_run(void *unused);

/* The one whose latest exception ended the run, or NULL. */
const struct thread *dispatch_faulted_thread(void);

/* If the thread was stopped while the image worked for a task, moves `stop` to where that
 * task left ring 3. */
void dispatch_rewind_to_program(const struct thread *thread, struct trap_frame *stop);

#endif
