/* Processes: what their tasks share, and how they end. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_PROCESS_H
#define KERNEL_WORKLOAD_LINUX_TASKS_PROCESS_H

#include <asm/resource.h>

#include "kernel/workload/linux/files/descriptors.h"
#include "kernel/workload/linux/memory/space.h"
#include "kernel/workload/linux/tasks/task.h"

/* At any moment, with those that have ended and are not yet waited for. More ends the run. */
#define MAX_PROCESSES 1024

#define MAX_DESCRIPTORS 65536
#define PROCESS_TIMERS  11 /* setitimer()'s three, and then timer_create()'s */

struct resource_limit {
    uint64_t soft, hard;
};

struct process_timer {
    struct timer timer;
    struct process *process;
    bool exists;
    uint32_t clock;
    unsigned signal; /* 0 for none */
    int task_id;     /* the one that gets it, or 0 for any */
    uint64_t value;  /* that goes with the signal */
};

struct process {
    int id, group, session;
    struct process *parent; /* NULL for the first, and for an orphan */
    struct process *next;   /* of all */
    struct task *tasks;     /* none once it has ended */
    int wait_status;
    unsigned exit_signal;
    int vfork_task; /* the one that waits for its exec or its end, or 0 */
    struct queue child_ends;

    struct space *space;
    struct descriptors descriptors;
    struct node *folder, *executable;
    uint32_t umask;
    bool is_uncounted; /* by PR_TASK_PERF_EVENTS_DISABLE */
    struct resource_limit limits[RLIM_NLIMITS];
    struct process_signals signals;
    struct process_timer timers[PROCESS_TIMERS];

    /* Where exec left them on the stack. */
    struct memory_range arguments, environment, auxiliary;
};

/* For each run: makes the first process, with no program yet, and its task the current one. */
void processes_reset(struct node *folder);

/* The list, in the order of their starts. */
struct process *processes(void);

/* With that id, or NULL. A process is also found by any of its tasks'. */
struct process *process_find(int id);
struct task *task_find(int id);

/* A child of the current process with one task, which the caller fills in. */
struct process *process_fork(bool shares_memory);

/* Lets the parent of a vfork go on. */
void process_release_vfork(void);

void process_end_other_tasks(void);

/* These leave no task current. `wait_status` is as wait(2) gives it. */
void process_exit(int wait_status);
void task_exit(int wait_status);

/* Both are of one that has ended. The second forgets it. */
struct signal_cause process_cause_of_end(const struct process *process);
void process_reap(struct process *process);

#endif
