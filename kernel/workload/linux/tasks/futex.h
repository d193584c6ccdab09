/* The queues of tasks that wait on words of memory. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_FUTEX_H
#define KERNEL_WORKLOAD_LINUX_TASKS_FUTEX_H

#include "kernel/workload/linux/tasks/task.h"

/* For each run. */
void futexes_reset(void);

/* It is the same in every process that shares the word. */
struct futex_key futex_key_of(uint64_t address);

/* A waiter has its key in `call.futex`, and its set of bits in `call.done`. */
struct queue *futex_queue(struct futex_key key);

/* Both return how many of at most `count` waiters they woke, or moved. */
int64_t futex_wake(struct futex_key key, int64_t count, uint32_t bits);
int64_t futex_requeue(struct futex_key from, struct futex_key to, int64_t count);

#endif
