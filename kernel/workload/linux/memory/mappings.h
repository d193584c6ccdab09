/* What each range of a process's addresses holds. All addresses and sizes are whole pages. */
#ifndef KERNEL_WORKLOAD_LINUX_MEMORY_MAPPINGS_H
#define KERNEL_WORKLOAD_LINUX_MEMORY_MAPPINGS_H

#include "kernel/workload/linux/files/node.h"

struct mapping {
    uint64_t start, end;
    unsigned protection;
    bool is_shared;
    bool may_write;         /* false for a shared file that was not opened for writing */
    struct node *node;      /* NULL for private zeros */
    uint64_t offset;        /* of `start` in the node */
    bool wants_large_pages; /* with a node, only if that is shared zeros */
};

/* By rising address, with like neighbours joined. Starts out zeroed. */
struct mappings {
    struct mapping *list;
    uint64_t count, capacity;
};

/* NULL if there is none. */
const struct mapping *mappings_at(const struct mappings *mappings, uint64_t address);

/* The first that ends after `address`, or NULL. */
const struct mapping *mappings_from(const struct mappings *mappings, uint64_t address);

bool mappings_cover_any(const struct mappings *mappings, uint64_t start, uint64_t end);
bool mappings_cover_all(const struct mappings *mappings, uint64_t start, uint64_t end);

/* The highest start of `size` free addresses within the bounds, or 0. */
uint64_t mappings_find_gap(const struct mappings *mappings, uint64_t size, uint64_t lowest,
                           uint64_t highest);

/* Over whatever was there. */
void mappings_add(struct mappings *mappings, struct mapping mapping);
void mappings_remove(struct mappings *mappings, uint64_t start, uint64_t end);

/* The part of `mapping` that lies between two addresses. */
struct mapping mapping_part(const struct mapping *mapping, uint64_t start, uint64_t end);

#endif
