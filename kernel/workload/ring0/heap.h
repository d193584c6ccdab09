/* The allocator behind a ring-0 workload's malloc(): equal calls give equal addresses. */
#ifndef KERNEL_WORKLOAD_RING0_HEAP_H
#define KERNEL_WORKLOAD_RING0_HEAP_H

#include "lib/base.h"

#define HEAP_ALIGNMENT 16

/* Eight sizes from each power of two to the next. */
#define HEAP_SIZE_CLASSES (8 * 64)

/* Start with `{.next = start, .end = end}`. */
struct heap {
    uint64_t next, end;
    struct heap_block *free[HEAP_SIZE_CLASSES];
};

/* NULL if there is no room, or if `alignment` is neither 0 nor a power of two. Not zeroed. */
void *heap_allocate(struct heap *heap, size_t size, size_t alignment);

/* The contracts of free() and realloc(). */
void heap_free(struct heap *heap, void *memory);
void *heap_resize(struct heap *heap, void *memory, size_t size);

#endif
