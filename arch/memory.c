/* Each node's scratch memory grows up from the start of its ranges, largest range first; permanent
 * memory is cut off the ends. */
#include "arch/memory.h"

#include "arch/paging.h"
#include "lib/libc.h"
#include "lib/sort.h"

/* Conventional memory, clear of the BIOS data area and of the EBDA. */
#define REAL_MODE_LOWEST  0x1000
#define REAL_MODE_HIGHEST 0x90000

static struct free_range {
    uint64_t start, end;
    unsigned node;
} ranges[2 * MEMORY_MAX_RANGES];

static unsigned range_count;
static struct memory_mark scratch = {.node = NO_NODE};
static uint64_t real_mode_page;

static int larger_first(const void *a, const void *b)
{
    const struct free_range *left = a, *right = b;

    return compare_u64(right->end - right->start, left->end - left->start);
}

static void add_range(uint64_t start, uint64_t end, unsigned node)
{
    start = align_up(start, PAGE_SIZE);
    end = align_down(end, PAGE_SIZE);
    if (start < end && range_count < COUNT_OF(ranges))
        ranges[range_count++] = (struct free_range){start, end, node};
}

void memory_init(const struct memory_map *map)
{
    for (const struct memory_range *range = map->ranges; range < map->ranges + map->count;
         range++) {
        uint64_t top = align_down(min_u64(range->end, REAL_MODE_HIGHEST), PAGE_SIZE);

        if (top >= max_u64(range->start, REAL_MODE_LOWEST) + PAGE_SIZE)
            real_mode_page = top - PAGE_SIZE;
        if (range->start < DIRECT_MAP_SIZE)
            add_range(max_u64(range->start, MIB), min_u64(range->end, DIRECT_MAP_SIZE), NO_NODE);
    }
    sort(ranges, range_count, sizeof(ranges[0]), larger_first);
}

void memory_give_to_node(unsigned node, struct memory_range given)
{
    for (unsigned i = range_count; i-- > 0;) {
        struct free_range range = ranges[i];
        uint64_t start = max_u64(range.start, given.start), end = min_u64(range.end, given.end);

        if (range.node != NO_NODE || start >= end)
            continue;
        ranges[i] = ranges[--range_count];
        add_range(start, end, node);
        add_range(range.start, start, NO_NODE);
        add_range(end, range.end, NO_NODE);
    }
    sort(ranges, range_count, sizeof(ranges[0]), larger_first);
}

uint64_t memory_real_mode_page(void)
{
    return real_mode_page;
}

/* The lowest address of a range that scratch memory has not reached. */
static uint64_t first_free(unsigned index)
{
    const struct free_range *range = &ranges[index];
    const struct scratch_level *level = &scratch.levels[range->node];

    if (index < level->range)
        return range->end;
    return range->start + (index == level->range ? level->used : 0);
}

static void *permanent_from(uint64_t size, uint64_t limit, bool only_this_node)
{
    for (unsigned i = range_count; i-- > 0;) {
        struct free_range *range = &ranges[i];

        if (range->end <= limit && range->end - first_free(i) >= size &&
            (!only_this_node || range->node == scratch.node)) {
            range->end -= size;
            return memset(direct_map(range->end), 0, size);
        }
    }
    return NULL;
}

void *memory_permanent(uint64_t size)
{
    if (size > DIRECT_MAP_SIZE)
        return NULL;
    size = align_up(size, PAGE_SIZE);
    void *low = permanent_from(size, 4 * GIB, false);

    return low ? low : permanent_from(size, UINT64_MAX, false);
}

void *memory_permanent_on_node(uint64_t size)
{
    void *near = permanent_from(align_up(size, PAGE_SIZE), UINT64_MAX, true);

    return near ? near : memory_permanent(size);
}

void memory_use_node(unsigned node)
{
    scratch.node = node;
}

unsigned memory_node(void)
{
    return scratch.node;
}

void *memory_scratch_raw(uint64_t size, uint64_t alignment)
{
    struct scratch_level *level = &scratch.levels[scratch.node];

    for (unsigned i = level->range; i < range_count; i++) {
        const struct free_range *range = &ranges[i];
        uint64_t start = align_up(first_free(i), alignment);

        if (range->node == scratch.node && start <= range->end && size <= range->end - start) {
            *level = (struct scratch_level){i, start + size - range->start};
            return direct_map(start);
        }
    }
    return NULL;
}

void *memory_scratch(uint64_t size, uint64_t alignment)
{
    void *block = memory_scratch_raw(size, alignment);

    return block ? memset(block, 0, size) : NULL;
}

uint64_t memory_scratch_available(void)
{
    uint64_t largest = 0;

    for (unsigned i = 0; i < range_count; i++)
        if (ranges[i].node == scratch.node)
            largest = max_u64(largest, ranges[i].end - first_free(i));
    return align_down(largest, PAGE_SIZE);
}

uint64_t memory_of_node(unsigned node)
{
    uint64_t size = 0;

    for (unsigned i = 0; i < range_count; i++)
        if (ranges[i].node == node)
            size += ranges[i].end - ranges[i].start;
    return size;
}

struct memory_mark memory_mark(void)
{
    return scratch;
}

void memory_release(struct memory_mark mark)
{
    scratch = mark;
}
