/* Stands in for arch/memory.c with one block from malloc, whose edges ASan watches. */
#ifndef TESTS_UNIT_SHELL_HEAP_H
#define TESTS_UNIT_SHELL_HEAP_H

#include <stdlib.h>

#include "arch/memory.h"

#define HEAP_SIZE (64 * KIB)

static void *heap_block;

void *memory_scratch_raw(uint64_t size, uint64_t alignment)
{
    (void)alignment;
    if (heap_block)
        abort();
    return heap_block = size <= HEAP_SIZE ? malloc(size) : NULL;
}

uint64_t memory_scratch_available(void)
{
    return HEAP_SIZE;
}

struct memory_mark memory_mark(void)
{
    return (struct memory_mark){0};
}

void memory_release(struct memory_mark mark)
{
    (void)mark;
    free(heap_block);
    heap_block = NULL;
}

#endif
