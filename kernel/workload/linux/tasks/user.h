/* The pointers that a program passes to system calls, which may be anything. */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_USER_H
#define KERNEL_WORKLOAD_LINUX_TASKS_USER_H

#include "kernel/workload/linux/run/abi.h"

/* How many of the bytes, from the first on, the program itself could use for an `access` of
 * PROT_READ or PROT_WRITE. Those are then there, and the image can use them in place. */
uint64_t user_usable_size(uint64_t address, uint64_t size, unsigned access);

/* These return 0 or a negated error number. */
int64_t user_read(void *to, uint64_t address, uint64_t size);
int64_t user_write(uint64_t address, const void *from, uint64_t size);

/* The same, where an address of 0 says that the result is not wanted. */
int64_t user_write_if_asked(uint64_t address, const void *from, uint64_t size);

/* Checks that a string of fewer than `limit` bytes is there to be read in place. */
int64_t user_check_string(uint64_t address, uint64_t limit);

#endif
