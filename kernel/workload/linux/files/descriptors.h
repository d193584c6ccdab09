/* A process's table of open files. Like Linux, these take the low 32 bits of a descriptor. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_DESCRIPTORS_H
#define KERNEL_WORKLOAD_LINUX_FILES_DESCRIPTORS_H

#include "kernel/workload/linux/files/open_file.h"

/* Starts out zeroed, but for the limit. */
struct descriptors {
    struct descriptor {
        struct open_file *file;
        bool closes_on_exec;
    } * table;
    uint64_t capacity;
    uint64_t lowest_free; /* none below it is */
    uint64_t limit;       /* RLIMIT_NOFILE */
};

/* NULL if it is not open. */
struct descriptor *descriptor_at(const struct descriptors *descriptors, uint32_t number);

/* Takes over a reference, and returns the lowest free number from `lowest` on, or -EMFILE. */
int64_t descriptor_add(struct descriptors *descriptors, struct open_file *file, uint32_t lowest,
                       bool closes_on_exec);

/* Returns 0 or -EBADF. */
int64_t descriptor_close(struct descriptors *descriptors, uint32_t number);

void descriptors_copy(struct descriptors *to, const struct descriptors *from);
void descriptors_close_on_exec(struct descriptors *descriptors);
void descriptors_close_all(struct descriptors *descriptors);

#endif
