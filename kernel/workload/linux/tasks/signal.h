/* Signals, as in signal(7). One that is pending is not queued again, even a real-time one. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_SIGNAL_H
#define KERNEL_WORKLOAD_LINUX_TASKS_SIGNAL_H

#include "kernel/workload/linux/run/abi.h"

#define SIGNAL_COUNT       64
#define SIGNAL_BIT(number) BIT((number)-1)

struct process;
struct task;

/* What a handler's siginfo_t says. */
struct signal_cause {
    int code;
    int sender;     /* a process, or a timer */
    uint64_t value; /* an address, a child's status or a sigval */
};

struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

struct process_signals {
    uint64_t pending;
    struct signal_action actions[SIGNAL_COUNT];
    struct signal_cause causes[SIGNAL_COUNT];
};

struct task_signals {
    uint64_t pending, blocked;
    uint64_t awaited; /* by sigtimedwait() */
    bool restores_mask;
    uint64_t mask_to_restore; /* once a call such as ppoll() is over */
    uint64_t stack, stack_size;
};

/* To one `task` of the process or, with NULL, to any. */
void signal_send(struct process *process, struct task *task, unsigned number,
                 struct signal_cause cause);

/* Wakes a task for the process's pending signals, after the one that would have had them went. */
void signal_wake_a_taker(struct process *process);

/* Whether its children are not kept for wait(). */
bool signal_discards_children(const struct process *process);

/* Turns those that have handlers back to their defaults. */
void signal_forget_handlers(struct process *process);

/* The rest are of the current task. */

void signal_set_action(unsigned number, struct signal_action action);
void signal_set_mask(uint64_t blocked);

/* For the length of this system call. */
void signal_borrow_mask(uint64_t blocked);

bool signal_is_waiting(void);
bool signal_has_handler(unsigned number);

/* Removes the first pending one of a set, and returns it or 0. */
unsigned signal_take(uint64_t set);

/* On the way to ring 3. It may end the process. `result` is that of the call that has just ended.
 */
void signal_deliver(int64_t result);

#endif
