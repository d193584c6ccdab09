/* The stack that a program starts with, as the System V ABI lays it out. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_STACK_H
#define KERNEL_WORKLOAD_LINUX_TASKS_STACK_H

#include "kernel/workload/linux/tasks/exec.h"
#include "kernel/workload/linux/tasks/executable.h"

/* Maps and fills the current process's, and returns the stack pointer. `loader_bias` may be 0. */
uint64_t stack_build(const struct exec *exec, const struct elf *elf,
                     const struct executable *executable, uint64_t loader_bias);

/* Makes it as large as RLIMIT_STACK says, as far as there is room. */
void stack_grow_to_limit(void);

#endif
