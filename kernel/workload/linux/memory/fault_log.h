/*
 * Keeps page faults out of measured runs. The rehearsal notes each with the number of the stretch
 * in which it came, a stretch being the time in ring 3 between two system calls. Later runs take
 * the same course, and make those pages ready before each stretch. One that strays just has its
 * faults.
 */
#ifndef KERNEL_WORKLOAD_LINUX_MEMORY_FAULT_LOG_H
#define KERNEL_WORKLOAD_LINUX_MEMORY_FAULT_LOG_H

#include "kernel/workload/linux/memory/space.h"

/* For each rehearsal, and for each run. */
void fault_log_clear(void);
void fault_log_rewind(void);

void fault_log_begin_stretch(struct space *space);

/* Of a fault that space_touch() has served. */
void fault_log_add(uint64_t address, unsigned access);

#endif
