/* The stack that a Linux program starts with: arguments, no environment, an auxiliary vector. */
#ifndef KERNEL_WORKLOAD_LINUX_STACK_H
#define KERNEL_WORKLOAD_LINUX_STACK_H

#include "kernel/workload/linux/executable.h"

/* Writes below USER_STACK_TOP, and returns the stack pointer. `argc` is at least 1. */
uint64_t stack_build(const struct elf *elf, const struct executable *executable, int argc,
                     char **argv);

#endif
