/* /dev, and the three standard streams. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_DEVICES_H
#define KERNEL_WORKLOAD_LINUX_FILES_DEVICES_H

#include "kernel/workload/linux/files/descriptors.h"

/* Both are for each run. */
void devices_create(void);
void devices_open_standard_streams(struct descriptors *descriptors);

/* Its st_rdev, or 0. */
uint64_t device_number(const struct node *node);

#endif
