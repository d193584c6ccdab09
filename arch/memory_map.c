#include "arch/memory.h"

static uint64_t end_of(uint64_t start, uint64_t size)
{
    return start + min_u64(size, UINT64_MAX - start);
}

static void append(struct memory_map *map, uint64_t start, uint64_t end)
{
    if (start < end && map->count < MEMORY_MAX_RANGES)
        map->ranges[map->count++] = (struct memory_range){start, end};
}

void memory_map_add(struct memory_map *map, uint64_t start, uint64_t size)
{
    uint64_t end = end_of(start, size);

    /* UEFI describes RAM in many adjacent pieces; joined, they allow larger allocations. */
    for (unsigned i = map->count; i-- > 0;) {
        if (map->ranges[i].start > end || map->ranges[i].end < start)
            continue;
        start = min_u64(start, map->ranges[i].start);
        end = max_u64(end, map->ranges[i].end);
        map->ranges[i] = map->ranges[--map->count];
    }
    append(map, start, end);
}

void memory_map_remove(struct memory_map *map, uint64_t start, uint64_t size)
{
    uint64_t end = end_of(start, size);

    for (unsigned i = map->count; size && i-- > 0;) {
        struct memory_range range = map->ranges[i];

        if (range.start >= end || range.end <= start)
            continue;
        map->ranges[i] = map->ranges[--map->count];
        append(map, range.start, start);
        append(map, end, range.end);
    }
}

void memory_map_enter(struct memory_map *map, enum memory_pass pass, bool usable, uint64_t start,
                      uint64_t size)
{
    if (pass == MEMORY_ADD_USABLE && usable)
        memory_map_add(map, start, size);
    else if (pass == MEMORY_REMOVE_OTHERS && !usable)
        memory_map_remove(map, start, size);
}
