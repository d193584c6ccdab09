/* The highest range comes first: mappings grow downwards, so most changes move no others. */
#include "kernel/workload/linux/range_set.h"

#include "lib/libc.h"

/* The index of the first range that starts below `address`. */
static size_t first_below(const struct range_set *set, uint64_t address)
{
    size_t low = 0, high = set->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set->ranges[middle].start < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Puts `count` ranges in the place of those from `first` up to `last`. */
static bool replace(struct range_set *set, size_t first, size_t last,
                    const struct memory_range *ranges, size_t count)
{
    size_t new_count = set->count - (last - first) + count;

    if (new_count > set->capacity)
        return false;
    if (new_count > set->count)
        for (size_t i = set->count; i-- > last;)
            set->ranges[i + 1] = set->ranges[i];
    else if (new_count < set->count)
        memmove(&set->ranges[first + count], &set->ranges[last],
                (set->count - last) * sizeof(*ranges));
    for (size_t i = 0; i < count; i++)
        set->ranges[first + i] = ranges[i];
    set->count = new_count;
    return true;
}

bool range_set_add(struct range_set *set, uint64_t start, uint64_t end)
{
    struct memory_range merged = {start, end};
    size_t first = first_below(set, end + 1), last = first;

    for (; last < set->count && set->ranges[last].end >= start; last++) {
        merged.start = min_u64(merged.start, set->ranges[last].start);
        merged.end = max_u64(merged.end, set->ranges[last].end);
    }
    return replace(set, first, last, &merged, 1);
}

bool range_set_remove(struct range_set *set, uint64_t start, uint64_t end)
{
    struct memory_range rests[2];
    size_t first = first_below(set, end), last = first, count = 0;

    for (; last < set->count && set->ranges[last].end > start; last++) {
        if (set->ranges[last].end > end)
            rests[count++] = (struct memory_range){end, set->ranges[last].end};
        if (set->ranges[last].start < start)
            rests[count++] = (struct memory_range){set->ranges[last].start, start};
    }
    return replace(set, first, last, rests, count);
}

bool range_set_holds_all(const struct range_set *set, uint64_t start, uint64_t end)
{
    size_t index = first_below(set, start + 1);

    return index < set->count && set->ranges[index].end >= end;
}

bool range_set_holds_any(const struct range_set *set, uint64_t start, uint64_t end)
{
    size_t index = first_below(set, end);

    return index < set->count && set->ranges[index].end > start;
}

uint64_t range_set_find_gap(const struct range_set *set, uint64_t size, uint64_t lowest,
                            uint64_t highest)
{
    for (size_t i = first_below(set, highest); i < set->count; i++) {
        if (set->ranges[i].end <= highest && highest - set->ranges[i].end >= size)
            break;
        highest = set->ranges[i].start;
    }
    return highest - lowest >= size ? highest - size : 0;
}
