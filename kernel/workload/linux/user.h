/* The pointers that a program passes to system calls, which may be anything. */
#ifndef KERNEL_WORKLOAD_LINUX_USER_H
#define KERNEL_WORKLOAD_LINUX_USER_H

#include "kernel/workload/linux/abi.h"

/* Whether the program itself could read, or write, all of these bytes. */
bool user_can_read(uint64_t address, uint64_t size);
bool user_can_write(uint64_t address, uint64_t size);

/* These return 0 or a negated error number. */
int64_t user_read(void *to, uint64_t address, uint64_t size);
int64_t user_write(uint64_t address, const void *from, uint64_t size);

/* Checks that a string of fewer than `limit` bytes is there to be read in place. */
int64_t user_check_string(uint64_t address, uint64_t limit);

#endif
