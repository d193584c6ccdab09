/* Advisory locks on files: those of fcntl(2) and of flock(2), which do not see each other. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_LOCK_H
#define KERNEL_WORKLOAD_LINUX_FILES_LOCK_H

#include "kernel/workload/linux/files/node.h"

struct lock {
    const void *owner; /* a process's descriptors, or an open file */
    bool is_flock;
    int type;            /* F_RDLCK, F_WRLCK or, to ask for that, F_UNLCK */
    uint64_t start, end; /* `end` is just past it */
    int process_id;
    struct lock *next;
};

/* Another owner's that stands in the way, or NULL. */
const struct lock *lock_in_the_way(const struct node *node, const struct lock *wanted);

/* Over whatever its owner had there. */
void lock_set(struct node *node, const struct lock *wanted);

void locks_release(struct node *node, const void *owner);

#endif
