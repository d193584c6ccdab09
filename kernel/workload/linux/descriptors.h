/* The program's file descriptors, and what they can stand for. */
#ifndef KERNEL_WORKLOAD_LINUX_DESCRIPTORS_H
#define KERNEL_WORKLOAD_LINUX_DESCRIPTORS_H

#include <linux/fcntl.h>

#include "kernel/request/files.h"
#include "kernel/workload/linux/abi.h"

#define MAX_DESCRIPTORS 1024

struct node {
    enum {
        NODE_FILE,
        NODE_STDOUT,
        NODE_STDERR,
        NODE_NULL,
        NODE_ZERO,
        NODE_RANDOM
    } kind;
    const struct file *file;
};

/* Shared by the duplicates of a descriptor. */
struct open_file {
    struct node node;
    unsigned access; /* O_RDONLY, O_WRONLY or O_RDWR */
    uint64_t position;
    unsigned references;
};

/* Starts out zeroed. The functions act on those of the current process. */
struct descriptors {
    struct open_file *by_number[MAX_DESCRIPTORS];
    /* One more than can be in use, so that there is always one to fill in. */
    struct open_file open_files[MAX_DESCRIPTORS + 1];
};

/* Opens 0 on /dev/null, and 1 and 2 on the workload's output. */
void descriptors_open_standard(void);

/* NULL if it is not open. Like Linux, these take the low 32 bits of a descriptor. */
struct open_file *descriptor_get(uint32_t descriptor);

/* These return a descriptor or 0, or a negated error number. */
int64_t descriptor_open(struct node node, unsigned access);
int64_t descriptor_close(uint32_t descriptor);
int64_t descriptor_duplicate(struct open_file *open, uint32_t lowest);

#endif
