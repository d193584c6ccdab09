/* Which task each CPU runs. On one CPU they take turns in the order in which they became ready. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_SCHEDULER_H
#define KERNEL_WORKLOAD_LINUX_TASKS_SCHEDULER_H

#include "kernel/workload/linux/tasks/task.h"

/* Ends the current task's turn, if another is ready. */
void scheduler_yield(void);

/* Makes `current` a task that can run, and gives it the CPU. It sleeps until there is one. */
void scheduler_choose(void);

/* Before a CPU leaves the image: wakes those that are idle and could run a task, and makes one
 * that a task must wait for take turns. */
void scheduler_wake_idle_cpus(void);

/* Takes a task off its CPU, if it is on one, for good. */
void scheduler_forget(struct task *task);

/* Gives the CPU the current task's FS and GS. */
void scheduler_load_bases(void);

#endif
