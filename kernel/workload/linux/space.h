/*
 * The program's memory. There is no demand paging: a page has its frame from the moment that the
 * program may use it. Addresses and sizes are whole pages.
 */
#ifndef KERNEL_WORKLOAD_LINUX_SPACE_H
#define KERNEL_WORKLOAD_LINUX_SPACE_H

#include <linux/mman.h>

#include "kernel/workload/linux/abi.h"
#include "kernel/workload/linux/range_set.h"

struct space {
    struct range_set taken;
    uint64_t frames_start, capacity; /* physical, and in bytes */
    uint64_t untouched;              /* no frame from here on has been given out */
    uint64_t freed;                  /* a list, linked through each frame's first word */
    uint64_t frames_left;
    bool ran_out; /* since space_reset() */
};

/* Takes half of the scratch memory that is left. False if there is too little. */
bool space_create(struct space *space);

/* Unmaps everything. The same calls then get the same addresses and frames again. */
void space_reset(struct space *space);

/* The functions below act on the space of the current process. */

/* Whether the range is one that can be mapped, and whether none or all of it is. */
bool space_in_bounds(uint64_t address, uint64_t size);
bool space_is_free(uint64_t address, uint64_t size);
bool space_is_mapped(uint64_t address, uint64_t size);

/* The highest free range that ends by `highest`, or 0. */
uint64_t space_find(uint64_t size, uint64_t highest);

/* The rest take ranges that are in bounds, and return false when memory runs out. */

/*
 * Maps `content_size` bytes of a file and then zeros, over whatever was there. Whole pages that
 * are aligned and not writable are the file's own, and are copied only if they become writable.
 */
bool space_map(uint64_t address, uint64_t size, unsigned protection, const uint8_t *content,
               uint64_t content_size);
bool space_unmap(uint64_t address, uint64_t size);

/* These need a range that is mapped. Moving copies nothing, and needs a free destination. */
bool space_protect(uint64_t address, uint64_t size, unsigned protection);
bool space_move(uint64_t from, uint64_t to, uint64_t size);

/* Zeroes the pages that are not a file's own. */
void space_clear(uint64_t address, uint64_t size);

unsigned space_protection(uint64_t address);

#endif
