/* Linux's x86-64 error numbers, and how a system call returns one. */
#ifndef KERNEL_WORKLOAD_LINUX_ABI_H
#define KERNEL_WORKLOAD_LINUX_ABI_H

#include "lib/base.h"

enum {
    EPERM = 1,
    ENOENT = 2,
    ESRCH = 3,
    EBADF = 9,
    EAGAIN = 11,
    ENOMEM = 12,
    EACCES = 13,
    EFAULT = 14,
    EEXIST = 17,
    ENODEV = 19,
    ENOTDIR = 20,
    EINVAL = 22,
    EMFILE = 24,
    ENOTTY = 25,
    ESPIPE = 29,
    EROFS = 30,
    ERANGE = 34,
    ENAMETOOLONG = 36,
    ENOSYS = 38,
    ETIMEDOUT = 110,
};

/* The program is the only one, and is nobody special. */
#define PROCESS_ID 1000
#define USER_ID    1000

/* A second, for times(). */
#define CLOCK_TICKS 100

/* Takes the six argument registers, and returns a result or a negated error number. */
typedef int64_t system_call(const uint64_t *argument);

#endif
