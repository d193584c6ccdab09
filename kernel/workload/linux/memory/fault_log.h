/*
 * Keeps page faults out of measured runs. The rehearsal notes each under its task, with the number
 * of the stretch in which it came, a stretch being the time in ring 3 between two system calls.
 * Later runs take the same course, and make those pages ready before each stretch. One that strays
 * just has its faults.
 */
#ifndef KERNEL_WORKLOAD_LINUX_MEMORY_FAULT_LOG_H
#define KERNEL_WORKLOAD_LINUX_MEMORY_FAULT_LOG_H

#include "kernel/workload/linux/memory/space.h"

/* Where one task is in the log. */
struct fault_cursor {
    struct fault_block *block;
    uint64_t index, stretch;
};

/* For each rehearsal, and for each run. */
void fault_log_clear(void);
void fault_log_rewind(void);

/* For each task, in the order of their starts. */
struct fault_cursor fault_log_next_task(void);

void fault_log_begin_stretch(struct fault_cursor *cursor, struct space *space);

/* Of a fault that space_touch() has served. */
void fault_log_add(struct fault_cursor *cursor, uint64_t address, unsigned access);

#endif
