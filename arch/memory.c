/* Scratch memory grows up from the start of each range, largest range first; permanent memory is
 * cut off the ends. */
#include "arch/memory.h"

#include "arch/paging.h"
#include "lib/libc.h"
#include "lib/sort.h"

/* Conventional memory, clear of the BIOS data area and of the EBDA. */
#define REAL_MODE_LOWEST  0x1000
#define REAL_MODE_HIGHEST 0x90000

static struct memory_map *free_ram;
static struct memory_mark scratch;
static uint64_t real_mode_page;

static int larger_first(const void *a, const void *b)
{
    const struct memory_range *left = a, *right = b;

    return compare_u64(right->end - right->start, left->end - left->start);
}

void memory_init(struct memory_map *map)
{
    free_ram = map;
    memory_map_remove(map, DIRECT_MAP_SIZE, UINT64_MAX);
    for (unsigned i = 0; i < map->count; i++) {
        struct memory_range *range = &map->ranges[i];
        uint64_t top = align_down(min_u64(range->end, REAL_MODE_HIGHEST), PAGE_SIZE);

        if (top >= max_u64(range->start, REAL_MODE_LOWEST) + PAGE_SIZE)
            real_mode_page = top - PAGE_SIZE;
        range->start = align_up(max_u64(range->start, MIB), PAGE_SIZE);
        range->end = max_u64(range->start, align_down(range->end, PAGE_SIZE));
    }
    sort(map->ranges, map->count, sizeof(map->ranges[0]), larger_first);
}

uint64_t memory_real_mode_page(void)
{
    return real_mode_page;
}

/* The lowest address of a range that scratch memory has not reached. */
static uint64_t first_free(unsigned index)
{
    const struct memory_range *range = &free_ram->ranges[index];

    if (index < scratch.range)
        return range->end;
    return range->start + (index == scratch.range ? scratch.used : 0);
}

static void *permanent_below(uint64_t size, uint64_t limit)
{
    for (unsigned i = free_ram->count; i-- > 0;) {
        struct memory_range *range = &free_ram->ranges[i];

        if (range->end <= limit && range->end - first_free(i) >= size) {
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
    void *low = permanent_below(size, 4 * GIB);

    return low ? low : permanent_below(size, UINT64_MAX);
}

void *memory_scratch_raw(uint64_t size, uint64_t alignment)
{
    for (unsigned i = scratch.range; i < free_ram->count; i++) {
        const struct memory_range *range = &free_ram->ranges[i];
        uint64_t start = align_up(first_free(i), alignment);

        if (start <= range->end && size <= range->end - start) {
            scratch = (struct memory_mark){i, start + size - range->start};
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

    for (unsigned i = scratch.range; i < free_ram->count; i++)
        largest = max_u64(largest, free_ram->ranges[i].end - first_free(i));
    return align_down(largest, PAGE_SIZE);
}

struct memory_mark memory_mark(void)
{
    return scratch;
}

void memory_release(struct memory_mark mark)
{
    scratch = mark;
}
