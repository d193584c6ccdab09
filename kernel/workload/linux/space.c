/*
 * A set of ranges says which addresses are taken, and the page tables say the rest: a page without
 * access has either no frame yet, or one that is closed to ring 3.
 */
#include "kernel/workload/linux/space.h"

#include "arch/paging.h"
#include "kernel/workload/linux/executable.h"
#include "kernel/workload/linux/process.h"
#include "lib/libc.h"

/* Linux's own default limit. Neighbours merge here, whatever their protections. */
#define MAX_MAPPINGS 65530

bool space_create(struct space *space)
{
    struct memory_range *ranges = memory_scratch_raw(MAX_MAPPINGS * sizeof(*ranges), PAGE_SIZE);
    uint64_t frames_size = align_down(memory_scratch_available() / 2, PAGE_SIZE);
    void *frames = memory_scratch_raw(frames_size, PAGE_SIZE);

    space->taken = (struct range_set){ranges, MAX_MAPPINGS, 0};
    space->frames_start = direct_map_physical(frames);
    space->capacity = frames_size;
    return ranges && frames;
}

void space_reset(struct space *space)
{
    for (size_t i = 0; i < space->taken.count; i++)
        paging_unmap(space->taken.ranges[i].start,
                     space->taken.ranges[i].end - space->taken.ranges[i].start);
    space->taken.count = 0;
    space->untouched = space->frames_start;
    space->freed = 0;
    space->frames_left = space->capacity / PAGE_SIZE;
    space->ran_out = false;
}

static bool run_out(void)
{
    current->space->ran_out = true;
    return false;
}

/* There is one left. */
static uint64_t take_frame(void)
{
    struct space *space = current->space;
    uint64_t frame = space->freed ? space->freed : space->untouched;

    if (space->freed)
        space->freed = *(const uint64_t *)direct_map(frame);
    else
        space->untouched += PAGE_SIZE;
    space->frames_left--;
    return frame;
}

/* As opposed to a page of a file. */
static bool is_own_frame(uint64_t frame)
{
    return frame - current->space->frames_start < current->space->capacity;
}

static void release_frame(uint64_t frame)
{
    if (!is_own_frame(frame))
        return;
    *(uint64_t *)direct_map(frame) = current->space->freed;
    current->space->freed = frame;
    current->space->frames_left++;
}

bool space_in_bounds(uint64_t address, uint64_t size)
{
    return size && address >= USER_LOWEST && address < USER_HIGHEST &&
           size <= USER_HIGHEST - address;
}

bool space_is_free(uint64_t address, uint64_t size)
{
    return space_in_bounds(address, size) &&
           !range_set_holds_any(&current->space->taken, address, address + size);
}

bool space_is_mapped(uint64_t address, uint64_t size)
{
    return space_in_bounds(address, size) &&
           range_set_holds_all(&current->space->taken, address, address + size);
}

uint64_t space_find(uint64_t size, uint64_t highest)
{
    return range_set_find_gap(&current->space->taken, size, USER_LOWEST, highest);
}

static unsigned flags_for(unsigned protection)
{
    return (protection ? MAP_USER : 0) | (protection & PROT_WRITE ? MAP_WRITE : 0) |
           (protection & PROT_EXEC ? MAP_EXECUTE : 0);
}

unsigned space_protection(uint64_t address)
{
    unsigned flags;

    if (!paging_query(address, NULL, &flags) || !(flags & MAP_USER))
        return PROT_NONE;
    return PROT_READ | (flags & MAP_WRITE ? PROT_WRITE : 0) | (flags & MAP_EXECUTE ? PROT_EXEC : 0);
}

static bool map_frame(uint64_t address, uint64_t frame, unsigned flags)
{
    return paging_map(address, frame, PAGE_SIZE, flags) || run_out();
}

/* A new frame that holds `size` bytes of `content`, then zeros. */
static bool map_copy(uint64_t address, unsigned protection, const uint8_t *content, uint64_t size)
{
    if (!current->space->frames_left)
        return run_out();
    uint64_t frame = take_frame();
    uint8_t *bytes = direct_map(frame);

    if (size)
        memcpy(bytes, content, size);
    memset(bytes + size, 0, PAGE_SIZE - size);
    if (map_frame(address, frame, flags_for(protection)))
        return true;
    release_frame(frame);
    return false;
}

static bool can_share(const uint8_t *content, unsigned protection)
{
    return (uint64_t)content % PAGE_SIZE == 0 && !(protection & PROT_WRITE);
}

static bool map_page(uint64_t address, unsigned protection, const uint8_t *content, uint64_t size)
{
    uint64_t frame;

    if (size == PAGE_SIZE && can_share(content, protection) &&
        paging_query((uint64_t)content, &frame, NULL))
        return map_frame(address, frame, flags_for(protection));
    return map_copy(address, protection, content, size);
}

#define FOR_EACH_MAPPED_PAGE(page, start, end)                                                     \
    for (uint64_t page = (start); ((page) = paging_next_mapped(page, end)) < (end);                \
         (page) += PAGE_SIZE)

static void release_pages(uint64_t address, uint64_t size)
{
    FOR_EACH_MAPPED_PAGE(page, address, address + size)
    {
        uint64_t frame;

        paging_query(page, &frame, NULL);
        paging_unmap(page, PAGE_SIZE);
        release_frame(frame);
    }
}

bool space_unmap(uint64_t address, uint64_t size)
{
    if (!range_set_remove(&current->space->taken, address, address + size))
        return false;
    release_pages(address, size);
    return true;
}

bool space_map(uint64_t address, uint64_t size, unsigned protection, const uint8_t *content,
               uint64_t content_size)
{
    content_size = min_u64(content_size, size);

    uint64_t filled = protection ? size : align_up(content_size, PAGE_SIZE);
    uint64_t shared = can_share(content, protection) ? align_down(content_size, PAGE_SIZE) : 0;

    if (filled - shared > current->space->capacity)
        return run_out();
    if (!range_set_add(&current->space->taken, address, address + size))
        return false;
    release_pages(address, size);

    bool fits = (filled - shared) / PAGE_SIZE <= current->space->frames_left || run_out();

    for (uint64_t at = 0; fits && at < filled; at += PAGE_SIZE) {
        uint64_t part = at < content_size ? min_u64(content_size - at, PAGE_SIZE) : 0;

        fits = map_page(address + at, protection, part ? content + at : NULL, part);
    }
    if (!fits)
        space_unmap(address, size);
    return fits;
}

static bool protect_page(uint64_t page, unsigned protection)
{
    uint64_t frame;

    if (!paging_query(page, &frame, NULL))
        return map_copy(page, protection, NULL, 0);
    if (protection & PROT_WRITE && !is_own_frame(frame))
        return map_copy(page, protection, (const uint8_t *)page, PAGE_SIZE);
    return map_frame(page, frame, flags_for(protection));
}

bool space_protect(uint64_t address, uint64_t size, unsigned protection)
{
    bool fits = true;

    if (protection)
        for (uint64_t page = address; fits && page < address + size; page += PAGE_SIZE)
            fits = protect_page(page, protection);
    else
        FOR_EACH_MAPPED_PAGE(page, address, address + size)
        {
            protect_page(page, protection);
        }
    return fits;
}

void space_clear(uint64_t address, uint64_t size)
{
    FOR_EACH_MAPPED_PAGE(page, address, address + size)
    {
        uint64_t frame;

        paging_query(page, &frame, NULL);
        if (is_own_frame(frame))
            memset(direct_map(frame), 0, PAGE_SIZE);
    }
}

/* Maps each page a second time, which is all that can fail in a move. */
static bool alias_pages(uint64_t from, uint64_t to, uint64_t size)
{
    FOR_EACH_MAPPED_PAGE(page, from, from + size)
    {
        uint64_t frame;
        unsigned flags;

        paging_query(page, &frame, &flags);
        if (!map_frame(to + (page - from), frame, flags))
            return false;
    }
    return true;
}

bool space_move(uint64_t from, uint64_t to, uint64_t size)
{
    /* Adding a range and splitting another take one place each. */
    if (current->space->taken.count + 2 > current->space->taken.capacity ||
        !alias_pages(from, to, size)) {
        paging_unmap(to, size);
        return false;
    }
    paging_unmap(from, size);
    return range_set_add(&current->space->taken, to, to + size) &&
           range_set_remove(&current->space->taken, from, from + size);
}
