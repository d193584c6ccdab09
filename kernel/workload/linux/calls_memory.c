/* System calls that change the program's memory. */
#include "arch/memory.h"
#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/descriptors.h"
#include "kernel/workload/linux/executable.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/space.h"

#define PROT_ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

/* 0 if that would overflow. */
static uint64_t whole_pages(uint64_t size)
{
    return align_up(size, PAGE_SIZE);
}

/* Over free addresses only. */
static bool extend(uint64_t address, uint64_t size, unsigned protection)
{
    return space_is_free(address, size) && space_map(address, size, protection, NULL, 0);
}

int64_t sys_brk(const uint64_t *argument)
{
    uint64_t wanted = argument[0], from = whole_pages(current->heap_end), to = whole_pages(wanted);

    if (wanted < current->heap_start || wanted > USER_HIGHEST)
        return current->heap_end;
    if (to == from ||
        (to > from ? extend(from, to - from, PROT_READ | PROT_WRITE) : space_unmap(to, from - to)))
        current->heap_end = wanted;
    return current->heap_end;
}

static int64_t choose_address(uint64_t hint, uint64_t size, unsigned flags)
{
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (hint % PAGE_SIZE)
            return -EINVAL;
        if (!space_in_bounds(hint, size))
            return -ENOMEM;
        return flags & MAP_FIXED_NOREPLACE && !space_is_free(hint, size) ? -EEXIST : (int64_t)hint;
    }
    hint = align_down(hint, PAGE_SIZE);

    uint64_t address = space_is_free(hint, size)
                           ? hint
                           : space_find(size, flags & MAP_32BIT ? 2 * GIB : USER_HIGHEST);

    return address ? (int64_t)address : -ENOMEM;
}

/* `*file` stays NULL for zeros. */
static int64_t choose_file(uint32_t descriptor, unsigned protection, unsigned flags,
                           const struct file **file)
{
    const struct open_file *open = descriptor_get(descriptor);

    if (flags & MAP_ANONYMOUS || (open && open->node.kind == NODE_ZERO))
        return 0;
    if (!open || open->node.kind != NODE_FILE)
        return open ? -ENODEV : -EBADF;
    *file = open->node.file;
    return flags & MAP_SHARED && protection & PROT_WRITE ? -EACCES : 0;
}

int64_t sys_mmap(const uint64_t *argument)
{
    uint64_t size = whole_pages(argument[1]), offset = argument[5];
    unsigned protection = argument[2] & PROT_ALL, flags = argument[3];
    const struct file *file = NULL;

    if (!argument[1] || offset % PAGE_SIZE || !(flags & (MAP_SHARED | MAP_PRIVATE)))
        return -EINVAL;
    int64_t error = size ? choose_file(argument[4], protection, flags, &file) : -ENOMEM;
    int64_t address = error ? error : choose_address(argument[0], size, flags);
    uint64_t content_size = file && offset < file->size ? file->size - offset : 0;

    if (address < 0 || space_map(address, size, protection,
                                 content_size ? file->data + offset : NULL, content_size))
        return address;
    return -ENOMEM;
}

int64_t sys_munmap(const uint64_t *argument)
{
    uint64_t address = argument[0], size = whole_pages(argument[1]);

    if (address % PAGE_SIZE || !space_in_bounds(address, size))
        return -EINVAL;
    return space_unmap(address, size) ? 0 : -ENOMEM;
}

/* The stack is out of bounds, and so stays as call chains need it. */
int64_t sys_mprotect(const uint64_t *argument)
{
    uint64_t address = argument[0], size = whole_pages(argument[1]);

    if (address % PAGE_SIZE || argument[2] & ~PROT_ALL)
        return -EINVAL;
    if (!argument[1])
        return 0;
    return space_is_mapped(address, size) && space_protect(address, size, argument[2]) ? 0
                                                                                       : -ENOMEM;
}

static int64_t move_mapping(uint64_t from, uint64_t size, uint64_t to, uint64_t new_size)
{
    uint64_t growth = new_size - size;

    if (!to || (growth && !extend(to + size, growth, space_protection(from + size - 1))))
        return -ENOMEM;
    if (space_move(from, to, size))
        return to;
    space_unmap(to, new_size);
    return -ENOMEM;
}

static bool can_move_to(uint64_t from, uint64_t size, uint64_t to, uint64_t new_size)
{
    return to % PAGE_SIZE == 0 && space_in_bounds(to, new_size) &&
           (to + new_size <= from || from + size <= to);
}

/* What is added to a mapping is zeros, even if that is of a file. */
int64_t sys_mremap(const uint64_t *argument)
{
    uint64_t from = argument[0], size = whole_pages(argument[1]),
             new_size = whole_pages(argument[2]);
    unsigned flags = argument[3];

    if (from % PAGE_SIZE || !size || !new_size || flags == MREMAP_FIXED ||
        flags > (MREMAP_MAYMOVE | MREMAP_FIXED) ||
        (flags & MREMAP_FIXED && !can_move_to(from, size, argument[4], new_size)))
        return -EINVAL;
    if (!space_is_mapped(from, size))
        return -EFAULT;
    if (new_size < size && !space_unmap(from + new_size, size - new_size))
        return -ENOMEM;
    size = min_u64(size, new_size);
    if (flags & MREMAP_FIXED)
        return space_unmap(argument[4], new_size) ? move_mapping(from, size, argument[4], new_size)
                                                  : -ENOMEM;
    if (new_size == size || extend(from + size, new_size - size, space_protection(from + size - 1)))
        return from;
    return flags & MREMAP_MAYMOVE
               ? move_mapping(from, size, space_find(new_size, USER_HIGHEST), new_size)
               : -ENOMEM;
}

/* Allocators count on dropped pages to read as zeros. Other advice changes nothing. */
int64_t sys_madvise(const uint64_t *argument)
{
    uint64_t address = argument[0], size = whole_pages(argument[1]);

    if (address % PAGE_SIZE)
        return -EINVAL;
    if ((uint32_t)argument[2] != MADV_DONTNEED || !argument[1])
        return 0;
    if (!space_is_mapped(address, size))
        return -ENOMEM;
    space_clear(address, size);
    return 0;
}
