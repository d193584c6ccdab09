#include "kernel/workload/linux/memory/mappings.h"

#include "kernel/workload/linux/run/pool.h"
#include "lib/libc.h"

/* Of the first that ends after `address`. */
static uint64_t index_from(const struct mappings *mappings, uint64_t address)
{
    uint64_t low = 0, high = mappings->count;

    while (low < high) {
        uint64_t middle = low + (high - low) / 2;

        if (mappings->list[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct mapping *mappings_from(const struct mappings *mappings, uint64_t address)
{
    uint64_t index = index_from(mappings, address);

    return index < mappings->count ? &mappings->list[index] : NULL;
}

const struct mapping *mappings_at(const struct mappings *mappings, uint64_t address)
{
    const struct mapping *mapping = mappings_from(mappings, address);

    return mapping && mapping->start <= address ? mapping : NULL;
}

bool mappings_cover_any(const struct mappings *mappings, uint64_t start, uint64_t end)
{
    const struct mapping *mapping = mappings_from(mappings, start);

    return mapping && mapping->start < end;
}

bool mappings_cover_all(const struct mappings *mappings, uint64_t start, uint64_t end)
{
    for (const struct mapping *mapping; start < end; start = mapping->end)
        if (!(mapping = mappings_at(mappings, start)))
            return false;
    return true;
}

uint64_t mappings_find_gap(const struct mappings *mappings, uint64_t size, uint64_t lowest,
                           uint64_t highest)
{
    for (uint64_t index = mappings->count;; index--) {
        uint64_t floor = max_u64(index ? mappings->list[index - 1].end : 0, lowest);

        if (highest >= floor && highest - floor >= size)
            return highest - size;
        if (!index)
            return 0;
        highest = min_u64(highest, mappings->list[index - 1].start);
    }
}

struct mapping mapping_part(const struct mapping *mapping, uint64_t start, uint64_t end)
{
    struct mapping part = *mapping;

    part.start = max_u64(start, mapping->start);
    part.end = min_u64(end, mapping->end);
    part.offset += part.start - mapping->start;
    return part;
}

static void insert_at(struct mappings *mappings, uint64_t index, struct mapping mapping)
{
    mappings->list =
        pool_grow(mappings->list, &mappings->capacity, mappings->count + 1, sizeof(mapping));
    for (uint64_t i = mappings->count++; i > index; i--)
        mappings->list[i] = mappings->list[i - 1];
    mappings->list[index] = mapping;
    node_hold(mapping.node);
}

static void remove_at(struct mappings *mappings, uint64_t index, uint64_t count)
{
    if (!count)
        return;
    for (uint64_t i = index; i < index + count; i++)
        node_drop(mappings->list[i].node);
    mappings->count -= count;
    memmove(&mappings->list[index], &mappings->list[index + count],
            (mappings->count - index) * sizeof(*mappings->list));
}

/* Makes `address` a border, and returns the index of the first mapping after it. */
static uint64_t split_at(struct mappings *mappings, uint64_t address)
{
    uint64_t index = index_from(mappings, address);

    if (index == mappings->count || mappings->list[index].start >= address)
        return index;
    insert_at(mappings, index + 1, mapping_part(&mappings->list[index], address, UINT64_MAX));
    mappings->list[index].end = address;
    return index + 1;
}

void mappings_remove(struct mappings *mappings, uint64_t start, uint64_t end)
{
    uint64_t first = split_at(mappings, start);

    remove_at(mappings, first, split_at(mappings, end) - first);
}

static void join_to_previous(struct mappings *mappings, uint64_t index)
{
    if (!index || index >= mappings->count)
        return;
    struct mapping *low = &mappings->list[index - 1], *high = low + 1;

    if (low->end != high->start || low->protection != high->protection ||
        low->is_shared != high->is_shared || low->may_write != high->may_write ||
        low->wants_large_pages != high->wants_large_pages || low->node != high->node ||
        (low->node && low->offset + (low->end - low->start) != high->offset))
        return;
    low->end = high->end;
    remove_at(mappings, index, 1);
}

void mappings_add(struct mappings *mappings, struct mapping mapping)
{
    node_hold(mapping.node);
    mappings_remove(mappings, mapping.start, mapping.end);

    uint64_t index = index_from(mappings, mapping.start);

    insert_at(mappings, index, mapping);
    join_to_previous(mappings, index + 1);
    join_to_previous(mappings, index);
    node_drop(mapping.node);
}
