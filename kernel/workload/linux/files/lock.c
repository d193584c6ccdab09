#include "kernel/workload/linux/files/lock.h"

#include <linux/fcntl.h>

#include "kernel/workload/linux/run/pool.h"

static bool meet(const struct lock *a, const struct lock *b)
{
    return a->is_flock == b->is_flock && a->start < b->end && b->start < a->end;
}

const struct lock *lock_in_the_way(const struct node *node, const struct lock *wanted)
{
    for (const struct lock *held = node->locks; held && wanted->type != F_UNLCK; held = held->next)
        if (held->owner != wanted->owner && meet(held, wanted) &&
            (held->type == F_WRLCK || wanted->type == F_WRLCK))
            return held;
    return NULL;
}

static void add_part(struct lock **list, const struct lock *lock, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct lock *part = POOL_NEW(struct lock);

    *part = *lock;
    part->start = start;
    part->end = end;
    part->next = *list;
    *list = part;
}

void lock_set(struct node *node, const struct lock *wanted)
{
    for (struct lock **link = &node->locks; *link;) {
        struct lock *held = *link;

        if (held->owner != wanted->owner || !meet(held, wanted)) {
            link = &held->next;
            continue;
        }
        *link = held->next;
        add_part(link, held, held->start, wanted->start);
        add_part(link, held, wanted->end, held->end);
        pool_give_back(held, sizeof(*held));
        node_announce(node);
    }
    if (wanted->type != F_UNLCK)
        add_part(&node->locks, wanted, wanted->start, wanted->end);
}

void locks_release(struct node *node, const void *owner)
{
    lock_set(node, &(struct lock){owner, .is_flock = false, F_UNLCK, .end = UINT64_MAX});
    lock_set(node, &(struct lock){owner, .is_flock = true, F_UNLCK, .end = UINT64_MAX});
}
