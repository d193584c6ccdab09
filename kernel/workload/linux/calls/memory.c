/* System calls that change the program's memory. */
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/devices.h"
#include "kernel/workload/linux/run/pool.h"
#include "lib/libc.h"

#define PROT_ALL    (PROT_READ | PROT_WRITE | PROT_EXEC)
#define ZERO_DEVICE 0x105

#define LARGE_PAGE_BITS 21

static struct space *space(void)
{
    return current->process->space;
}

/* 0 if that would overflow. */
static uint64_t whole_pages(uint64_t size)
{
    return align_up(size, PAGE_SIZE);
}

static bool is_free(uint64_t address, uint64_t size)
{
    return space_in_bounds(address, size) &&
           !mappings_cover_any(&space()->mappings, address, address + size);
}

static bool is_mapped(uint64_t address, uint64_t size)
{
    return space_in_bounds(address, size) &&
           mappings_cover_all(&space()->mappings, address, address + size);
}

static uint64_t find_gap(const struct mapping *mapping, uint64_t size, uint64_t highest)
{
    uint64_t alignment =
        space_uses_large_pages(mapping) || mapping->wants_large_pages ? LARGE_PAGE_SIZE : PAGE_SIZE;

    if (size < alignment || size > highest)
        alignment = PAGE_SIZE;
    return align_up(
        mappings_find_gap(&space()->mappings, size + alignment - PAGE_SIZE, USER_LOWEST, highest),
        alignment);
}

/* Linux too refuses only what could never be backed. */
static bool can_commit(uint64_t size)
{
    run.was_refused_memory |= size > pool_capacity();
    return size <= pool_capacity();
}

int64_t sys_brk(const uint64_t *argument)
{
    uint64_t wanted = argument[0], from = whole_pages(space()->heap_end), to = whole_pages(wanted);

    if (wanted < space()->heap_start || wanted > USER_HIGHEST ||
        (to > from && (!is_free(from, to - from) || !can_commit(to - from))))
        return space()->heap_end;
    if (to > from)
        space_map(space(), (struct mapping){from, to, PROT_READ | PROT_WRITE, .may_write = true});
    if (to < from)
        space_unmap(space(), to, from - to);
    return space()->heap_end = wanted;
}

static int64_t choose_address(const struct mapping *mapping, uint64_t hint, uint64_t size,
                              unsigned flags)
{
    uint64_t alignment = flags & MAP_HUGETLB ? LARGE_PAGE_SIZE : PAGE_SIZE;

    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (hint % alignment)
            return -EINVAL;
        if (!space_in_bounds(hint, size))
            return -ENOMEM;
        return flags & MAP_FIXED_NOREPLACE && !is_free(hint, size) ? -EEXIST : (int64_t)hint;
    }
    hint = align_down(hint, alignment);

    uint64_t address = is_free(hint, size) && hint + size <= USER_HIGHEST
                           ? hint
                           : find_gap(mapping, size, flags & MAP_32BIT ? 2 * GIB : USER_HIGHEST);

    return address ? (int64_t)address : -ENOMEM;
}

static int64_t choose_content(struct mapping *mapping, uint32_t descriptor, unsigned flags,
                              uint64_t size)
{
    const struct open_file *file = file_at(descriptor);

    if (flags & MAP_ANONYMOUS || (file && device_number(file->node) == ZERO_DEVICE)) {
        if (mapping->protection & PROT_WRITE && !(flags & MAP_NORESERVE) && !can_commit(size))
            return -ENOMEM;
        mapping->offset = 0;
        mapping->node = mapping->is_shared ? node_create(NODE_FILE) : NULL;
        return 0;
    }
    if (!file || file->type != &regular_type)
        return file ? -ENODEV : -EBADF;
    mapping->node = file->node;
    mapping->may_write = !mapping->is_shared || open_file_writes(file);
    if (!open_file_reads(file) || (mapping->protection & PROT_WRITE && !mapping->may_write))
        return -EACCES;
    return content_load(file->node);
}

int64_t sys_mmap(const uint64_t *argument)
{
    unsigned flags = argument[3], page_bits = flags >> MAP_HUGE_SHIFT;
    uint64_t size = align_up(argument[1], flags & MAP_HUGETLB ? LARGE_PAGE_SIZE : PAGE_SIZE);
    struct mapping mapping = {.protection = argument[2] & PROT_ALL,
                              .is_shared = flags & MAP_SHARED,
                              .may_write = true,
                              .offset = argument[5],
                              .wants_large_pages = flags & MAP_HUGETLB};

    if (!argument[1] || mapping.offset % PAGE_SIZE || !(flags & (MAP_SHARED | MAP_PRIVATE)))
        return -EINVAL;
    if (flags & MAP_HUGETLB && !(flags & MAP_ANONYMOUS))
        return -EINVAL;
    if (flags & MAP_HUGETLB && page_bits && page_bits != LARGE_PAGE_BITS)
        return lacking(ENOMEM, "asked mmap for huge pages of another size than 2 MiB");
    if (flags & MAP_GROWSDOWN)
        lacking(0, "gave mmap the flag MAP_GROWSDOWN");
    int64_t error = size ? choose_content(&mapping, argument[4], flags, size) : -ENOMEM;
    int64_t address = error ? error : choose_address(&mapping, argument[0], size, flags);

    if (address < 0)
        return address;
    mapping.start = address;
    mapping.end = address + size;
    space_map(space(), mapping);
    return address;
}

int64_t sys_munmap(const uint64_t *argument)
{
    uint64_t address = argument[0], size = whole_pages(argument[1]);

    if (address % PAGE_SIZE || !size || address > USER_STACK_TOP || size > USER_STACK_TOP - address)
        return -EINVAL;
    space_unmap(space(), address, size);
    return 0;
}

/* 0 for a range that is empty or all mapped. */
static int64_t check_range(const uint64_t *argument)
{
    if (argument[0] % PAGE_SIZE)
        return -EINVAL;
    return !argument[1] || is_mapped(argument[0], whole_pages(argument[1])) ? 0 : -ENOMEM;
}

int64_t sys_mprotect(const uint64_t *argument)
{
    uint64_t address = argument[0], end = address + whole_pages(argument[1]);
    unsigned protection = argument[2];
    int64_t error = protection & ~(PROT_ALL | PROT_GROWSDOWN) ? -EINVAL : check_range(argument);

    if (error || address == end)
        return error;
    if (protection & PROT_GROWSDOWN)
        address = mappings_at(&space()->mappings, address)->start;
    for (uint64_t at = address; protection & PROT_WRITE && at < end;) {
        const struct mapping *mapping = mappings_at(&space()->mappings, at);

        if (!mapping->may_write)
            return -EACCES;
        at = mapping->end;
    }
    space_protect(space(), address, end - address, protection & PROT_ALL);
    return 0;
}

/* Continues the mapping that ends at `end`. */
static void extend(uint64_t end, uint64_t size)
{
    struct mapping more = *mappings_at(&space()->mappings, end - 1);

    more.offset += end - more.start;
    more.start = end;
    more.end = end + size;
    space_map(space(), more);
}

static bool can_move_to(uint64_t from, uint64_t size, uint64_t to, uint64_t new_size)
{
    return to % PAGE_SIZE == 0 && space_in_bounds(to, new_size) &&
           (to + new_size <= from || from + size <= to);
}

int64_t sys_mremap(const uint64_t *argument)
{
    uint64_t from = argument[0], size = whole_pages(argument[1]),
             new_size = whole_pages(argument[2]);
    unsigned flags = argument[3];

    if (flags & MREMAP_DONTUNMAP)
        return lacking(EINVAL, "gave mremap the flag MREMAP_DONTUNMAP");
    if (from % PAGE_SIZE || !size || !new_size || flags == MREMAP_FIXED ||
        flags > (MREMAP_MAYMOVE | MREMAP_FIXED) ||
        (flags & MREMAP_FIXED && !can_move_to(from, size, argument[4], new_size)))
        return -EINVAL;
    if (!is_mapped(from, size))
        return -EFAULT;
    uint64_t growth = new_size - min_u64(size, new_size), to = from;

    if (flags & MREMAP_FIXED)
        to = argument[4];
    else if (growth && !(is_free(from + size, growth) && from + new_size <= USER_HIGHEST))
        to = flags & MREMAP_MAYMOVE
                 ? find_gap(mappings_at(&space()->mappings, from), new_size, USER_HIGHEST)
                 : 0;
    if (!to || !can_commit(growth))
        return -ENOMEM;
    if (new_size < size)
        space_unmap(space(), from + new_size, size - new_size);
    if (to != from)
        space_move(space(), from, to, new_size - growth);
    if (growth)
        extend(to + size, growth);
    return to;
}

/* Most advice is about speed, and changes nothing that the program can see. */
int64_t sys_madvise(const uint64_t *argument)
{
    uint32_t advice = argument[2];
    int64_t error = check_range(argument);

    if (advice == MADV_REMOVE || advice == MADV_WIPEONFORK || advice > MADV_POPULATE_WRITE)
        return lacking(EINVAL, "gave madvise the advice %u", advice);
    if (advice == MADV_DONTFORK)
        lacking(0, "gave madvise the advice MADV_DONTFORK");
    if (!error && (advice == MADV_HUGEPAGE || advice == MADV_NOHUGEPAGE))
        space_advise(space(), argument[0], whole_pages(argument[1]), advice == MADV_HUGEPAGE);
    if (!error && advice == MADV_DONTNEED)
        space_drop_pages(space(), argument[0], whole_pages(argument[1]));
    return error;
}

int64_t sys_msync(const uint64_t *argument)
{
    return check_range(argument);
}

/* Nothing is ever on a disk. */
int64_t sys_mincore(const uint64_t *argument)
{
    uint64_t pages = whole_pages(argument[1]) / PAGE_SIZE;
    int64_t error = check_range(argument);

    if (error || user_usable_size(argument[2], pages, PROT_WRITE) < pages)
        return error ? error : -EFAULT;
    memset((void *)argument[2], 1, pages);
    return 0;
}
