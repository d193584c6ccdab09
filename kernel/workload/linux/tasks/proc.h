/* The files of /proc and /sys that runtimes read. They describe the image, not the host. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_PROC_H
#define KERNEL_WORKLOAD_LINUX_TASKS_PROC_H

#include "kernel/workload/linux/files/node.h"

/* glibc's qsort chooses its algorithm by this size, so it must not follow the real one. */
#define SIMULATED_MEMORY (4 * GIB)

#define KERNEL_RELEASE "6.1.0"

/* For each run. */
void proc_create(void);

/* Adds to the end of a made-up file. */
void proc_print(struct node *file, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* A file or folder that is made up anew for each lookup, and so is in no listing. */
struct node *proc_node(struct node *folder, const char *name, uint32_t mode);

/* The `make_up` of /proc/self. */
struct node *proc_self_make_up(struct node *folder, const char *name);

#endif
