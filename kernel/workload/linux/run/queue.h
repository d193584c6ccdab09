/* Queues of tasks, first in and first out. To wake a task is to move it to `ready_queue`. */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_QUEUE_H
#define KERNEL_WORKLOAD_LINUX_RUN_QUEUE_H

#include "lib/base.h"

/* Both start out zeroed. */
struct waiter {
    struct queue *queue; /* NULL while it is in none */
    struct waiter *previous, *next;
};

struct queue {
    struct waiter *first, *last;
};

extern struct queue ready_queue;

/* Those in poll(), select() or epoll_wait(), which any change in any file wakes. */
extern struct queue polling_queue;

void queue_leave(struct waiter *waiter);

/* It leaves any other queue. */
void queue_join(struct queue *queue, struct waiter *waiter);

void queue_wake_all(struct queue *queue);

#endif
