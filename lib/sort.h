#ifndef LIB_SORT_H
#define LIB_SORT_H

#include "lib/base.h"

/* qsort's contract, as a heap sort: no memory, no recursion, not stable. */
void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

void sort_numbers(uint64_t *numbers, size_t count);

static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#endif
