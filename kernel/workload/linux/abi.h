/* What all system calls share. Their numbers, flags and errors come from Linux's own headers. */
#ifndef KERNEL_WORKLOAD_LINUX_ABI_H
#define KERNEL_WORKLOAD_LINUX_ABI_H

#include <linux/errno.h>

#include "lib/base.h"

/* The program is the only one, and is nobody special. */
#define PROCESS_ID 1000
#define USER_ID    1000

/* A second, for times(). */
#define CLOCK_TICKS 100

/* Takes the six argument registers, and returns a result or a negated error number. */
typedef int64_t system_call(const uint64_t *argument);

#endif
