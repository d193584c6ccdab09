#include "kernel/workload/linux/tasks/futex.h"

#include "kernel/workload/linux/tasks/process.h"
#include "lib/libc.h"

#define QUEUES 509

static struct queue queues[QUEUES];

void futexes_reset(void)
{
    memset(queues, 0, sizeof(queues));
}

struct futex_key futex_key_of(uint64_t address)
{
    const struct space *space = current->process->space;
    const struct mapping *mapping = mappings_at(&space->mappings, address);

    if (mapping && mapping->is_shared)
        return (struct futex_key){mapping->node, mapping->offset + (address - mapping->start)};
    return (struct futex_key){space, address};
}

struct queue *futex_queue(struct futex_key key)
{
    return &queues[key.offset % QUEUES];
}

static struct task *first_waiter(struct futex_key key, uint32_t bits)
{
    for (struct waiter *waiter = futex_queue(key)->first; waiter; waiter = waiter->next) {
        struct task *task = CONTAINER_OF(waiter, struct task, waiter);

        if (task->call.futex.owner == key.owner && task->call.futex.offset == key.offset &&
            task->call.done & bits)
            return task;
    }
    return NULL;
}

int64_t futex_wake(struct futex_key key, int64_t count, uint32_t bits)
{
    int64_t woken = 0;

    for (struct task *task; woken < count && (task = first_waiter(key, bits)); woken++) {
        task->call.was_released = true;
        task_wake(task);
    }
    return woken;
}

int64_t futex_requeue(struct futex_key from, struct futex_key to, int64_t count)
{
    int64_t moved = 0;

    if (from.owner == to.owner && from.offset == to.offset)
        return 0;
    for (struct task *task; moved < count && (task = first_waiter(from, UINT32_MAX)); moved++) {
        task->call.futex = to;
        queue_join(futex_queue(to), &task->waiter);
    }
    return moved;
}
