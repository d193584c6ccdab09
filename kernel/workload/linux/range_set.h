/* A set of addresses, kept as sorted ranges that do not touch. */
#ifndef KERNEL_WORKLOAD_LINUX_RANGE_SET_H
#define KERNEL_WORKLOAD_LINUX_RANGE_SET_H

#include "arch/memory.h"

/* Start with `ranges` and `capacity` set. Every range given to it is [start, end), and not empty.
 */
struct range_set {
    struct memory_range *ranges;
    size_t capacity, count;
};

/* False, with nothing changed, if the result would take more than `capacity` ranges. */
bool range_set_add(struct range_set *set, uint64_t start, uint64_t end);
bool range_set_remove(struct range_set *set, uint64_t start, uint64_t end);

bool range_set_holds_all(const struct range_set *set, uint64_t start, uint64_t end);
bool range_set_holds_any(const struct range_set *set, uint64_t start, uint64_t end);

/* The highest start of `size` addresses outside the set, within the bounds; or 0. The set has
 * nothing below `lowest`. */
uint64_t range_set_find_gap(const struct range_set *set, uint64_t size, uint64_t lowest,
                            uint64_t highest);

#endif
