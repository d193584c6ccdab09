/* Replaces the current process's program, as execve(2) does. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_EXEC_H
#define KERNEL_WORKLOAD_LINUX_TASKS_EXEC_H

#include "kernel/workload/linux/files/node.h"
#include "lib/problem.h"

/* Of the arguments and the environment together, with their pointers. */
#define MAX_ARGUMENT_BYTES (2 * MIB)

/* Copies in the run's memory. Starts out zeroed. */
struct strings {
    char **list;
    uint64_t count, capacity;
};

void strings_insert(struct strings *strings, uint64_t index, const char *text);

struct exec {
    struct node *file;
    const char *path; /* by which it was found */
    struct strings arguments, environment;
    struct problem problem; /* after a failure, it completes "cannot run 'NAME': " */
};

/* Returns 0 or a negated error number. */
int64_t exec_start(struct exec *exec);

/* Frees its strings. */
void exec_release(struct exec *exec);

#endif
