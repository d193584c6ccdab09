#include "kernel/workload/linux/run/queue.h"

struct queue ready_queue, polling_queue;

void queue_leave(struct waiter *waiter)
{
    if (!waiter->queue)
        return;
    *(waiter->previous ? &waiter->previous->next : &waiter->queue->first) = waiter->next;
    *(waiter->next ? &waiter->next->previous : &waiter->queue->last) = waiter->previous;
    *waiter = (struct waiter){0};
}

void queue_join(struct queue *queue, struct waiter *waiter)
{
    queue_leave(waiter);
    *waiter = (struct waiter){.queue = queue, .previous = queue->last};
    *(queue->last ? &queue->last->next : &queue->first) = waiter;
    queue->last = waiter;
}

void queue_wake_all(struct queue *queue)
{
    while (queue->first)
        queue_join(&ready_queue, queue->first);
}
