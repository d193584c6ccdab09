/* What an object must have, to be a workload. */
#ifndef KERNEL_WORKLOAD_RING0_INTERFACE_H
#define KERNEL_WORKLOAD_RING0_INTERFACE_H

#include "kernel/workload/elf.h"

/* A workload_run(), and a version of include/bareperf.h that this image has, if it uses any. */
bool interface_check(const struct elf *elf, struct problem *problem);

#endif
