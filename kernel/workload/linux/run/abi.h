/* What all system calls share. Their numbers, flags and errors come from Linux's own headers. */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_ABI_H
#define KERNEL_WORKLOAD_LINUX_RUN_ABI_H

#include <linux/errno.h>

#include "lib/base.h"

#define FIRST_PROCESS_ID 1000

/* Its parent, which also leads its group and its session, and is out of reach. */
#define CALLER_PROCESS_ID 999

/* In a second, as times() counts them. */
#define CLOCK_TICKS 100

/* Errors that no program sees. The call waits, and is made again when its task is woken; or a
 * signal came, and the call is made again after the handler if that has SA_RESTART. */
#define EWAITING    512
#define ERESTARTSYS 513

/* Nor this result, of a call that has set all the registers itself. */
#define EJUSTRETURN 514

/* Takes the six argument registers, and returns a result or a negated error number. */
typedef int64_t system_call(const uint64_t *argument);

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#endif
