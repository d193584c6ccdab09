#include "kernel/workload/linux/files/descriptors.h"

#include "kernel/workload/linux/files/lock.h"
#include "kernel/workload/linux/run/pool.h"

struct descriptor *descriptor_at(const struct descriptors *descriptors, uint32_t number)
{
    return number < descriptors->capacity && descriptors->table[number].file
               ? &descriptors->table[number]
               : NULL;
}

static void make_room(struct descriptors *descriptors, uint64_t count)
{
    descriptors->table =
        pool_grow(descriptors->table, &descriptors->capacity, count, sizeof(*descriptors->table));
}

int64_t descriptor_add(struct descriptors *descriptors, struct open_file *file, uint32_t lowest,
                       bool closes_on_exec)
{
    uint64_t number = max_u64(lowest, descriptors->lowest_free);

    while (descriptor_at(descriptors, number))
        number++;
    if (number >= descriptors->limit) {
        open_file_release(file);
        return -EMFILE;
    }
    make_room(descriptors, number + 1);
    descriptors->table[number] = (struct descriptor){file, closes_on_exec};
    if (lowest <= descriptors->lowest_free)
        descriptors->lowest_free = number + 1;
    return number;
}

/* As POSIX has it, closing any descriptor of a file drops all of the process's locks on it. */
int64_t descriptor_close(struct descriptors *descriptors, uint32_t number)
{
    struct descriptor *descriptor = descriptor_at(descriptors, number);

    if (!descriptor)
        return -EBADF;
    struct open_file *file = descriptor->file;

    descriptor->file = NULL;
    descriptors->lowest_free = min_u64(descriptors->lowest_free, number);
    locks_release(file->node, descriptors);
    open_file_release(file);
    return 0;
}

void descriptors_copy(struct descriptors *to, const struct descriptors *from)
{
    *to = (struct descriptors){.lowest_free = from->lowest_free, .limit = from->limit};
    make_room(to, from->capacity);
    for (uint64_t number = 0; number < from->capacity; number++) {
        to->table[number] = from->table[number];
        if (to->table[number].file)
            to->table[number].file->references++;
    }
}

void descriptors_close_on_exec(struct descriptors *descriptors)
{
    for (uint64_t number = 0; number < descriptors->capacity; number++)
        if (descriptors->table[number].closes_on_exec)
            descriptor_close(descriptors, number);
}

void descriptors_close_all(struct descriptors *descriptors)
{
    for (uint64_t number = 0; number < descriptors->capacity; number++)
        descriptor_close(descriptors, number);
    pool_give_back(descriptors->table, descriptors->capacity * sizeof(*descriptors->table));
    *descriptors = (struct descriptors){0};
}
