/*
 * Threads. A task has no stack in the image: a system call that must wait says so, and is made
 * again from the saved registers when the task is woken.
 */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_TASK_H
#define KERNEL_WORKLOAD_LINUX_TASKS_TASK_H

#include "kernel/workload/linux/memory/fault_log.h"
#include "kernel/workload/linux/run/clock.h"
#include "kernel/workload/linux/run/queue.h"
#include "kernel/workload/linux/tasks/signal.h"
#include "kernel/workload/thread.h"

/* At any moment, in all processes together. More ends the run. */
#define MAX_TASKS 4096

#define TASK_NAME_SIZE 16

/* What a system call keeps from one try to the next. It starts out zeroed. */
struct system_call_state {
    bool is_under_way, has_waited;
    bool was_released; /* by a futex's waker, or by the child of a vfork */
    uint64_t number;
    uint64_t done; /* the call's own */
    uint64_t deadline;
    struct futex_key {
        const void *owner;
        uint64_t offset;
    } futex;
};

struct task {
    struct trap_frame registers;
    uint64_t fs_base, gs_base;
    void *vector_state; /* while another task runs */

    int id;
    char name[TASK_NAME_SIZE];
    struct process *process;
    struct task *next; /* of that process */

    struct thread *home;       /* the CPU that it is to run on */
    struct thread *running_on; /* the one that has its registers, or NULL */
    bool is_pinned;
    struct fault_cursor faults;
    struct task_regions *regions; /* in a run with probes; a CPU may use it after the task's end */

    struct waiter waiter;
    struct timer timer;
    struct system_call_state call;
    struct task_signals signals;
    uint64_t id_address_to_set, id_address_to_clear; /* as it starts, and as it ends */
    uint64_t robust_list;
};

/* The running task, or NULL. It is for code inside run_enter(). */
#define current (((struct thread __seg_gs *)0)->task)

/* For each run. */
void tasks_reset(void);

/* It is ready to run, with the CPU's present vector registers and no others. */
struct task *task_create(struct process *process);
void task_destroy(struct task *task);

void task_set_bases(uint64_t fs_base, uint64_t gs_base);

/*
 * For a system call that cannot go on, to return. It gives -ETIMEDOUT once the first try's
 * `deadline` has come, `-interrupted` if a signal has (unless that is 0), and otherwise -EWAITING.
 * `queue` may be NULL.
 */
int64_t task_wait(struct queue *queue, uint64_t deadline, int interrupted);

void task_wake(struct task *task);

/* Brings a task that another CPU runs into the image. */
void task_interrupt(const struct task *task);

void task_move(struct task *task, struct thread *home);

#endif
