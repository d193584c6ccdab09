/* System calls about the process and its machine. No answer depends on the real one. */
#include <asm/prctl.h>
#include <asm/resource.h>
#include <linux/prctl.h>
#include <linux/sysinfo.h>

#include "arch/paging.h"
#include "arch/x86.h"
#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/descriptors.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/user.h"
#include "kernel/workload/loading.h"
#include "lib/format.h"

#define TASK_COMM_LEN 16

int64_t sys_exit(const uint64_t *argument)
{
    uint8_t status = argument[0];

    process_end(status ? STATUS_FAILED : STATUS_OK, "exited with status %u", status);
}

int64_t sys_clone(const uint64_t *argument)
{
    (void)argument;
    process_end(STATUS_BAD_REQUEST,
                "tried to start a thread or a process, and bareperf runs only one: use its "
                "single-threaded mode, or measure it with Linux's perf");
}

int64_t sys_execve(const uint64_t *argument)
{
    (void)argument;
    process_end(STATUS_BAD_REQUEST,
                "tried to start another program: give that program to bareperf directly");
}

int64_t sys_arch_prctl(const uint64_t *argument)
{
    uint32_t code = argument[0];
    /* SWAPGS has put the program's GS aside. */
    uint32_t msr = code == ARCH_SET_FS || code == ARCH_GET_FS ? MSR_FS_BASE : MSR_KERNEL_GS_BASE;

    if (code == ARCH_GET_FS || code == ARCH_GET_GS)
        return user_write(argument[1], &(uint64_t){rdmsr(msr)}, sizeof(uint64_t));
    if (code != ARCH_SET_FS && code != ARCH_SET_GS)
        return -EINVAL;
    if (argument[1] >= LOWER_HALF_END)
        return -EPERM;
    wrmsr(msr, argument[1]);
    return 0;
}

int64_t sys_prctl(const uint64_t *argument)
{
    char name[TASK_COMM_LEN] = "";

    if (argument[0] != PR_GET_NAME)
        return argument[0] == PR_SET_NAME ? 0 : -EINVAL;
    return user_write(argument[1], format(name, sizeof(name), "%s", current->file->name),
                      sizeof(name));
}

int64_t sys_uname(const uint64_t *argument)
{
    static const char fields[6][65] = {"Linux",    "bareperf", "6.1.0",
                                       "bareperf", "x86_64",   "(none)"};

    return user_write(argument[0], fields, sizeof(fields));
}

int64_t sys_getrlimit(const uint64_t *argument)
{
    uint32_t resource = argument[0];
    uint64_t limit = resource == RLIMIT_STACK    ? USER_STACK_SIZE
                     : resource == RLIMIT_NOFILE ? MAX_DESCRIPTORS
                                                 : UINT64_MAX;
    const uint64_t soft_and_hard[] = {limit, limit};

    return resource < RLIM_NLIMITS ? user_write(argument[1], soft_and_hard, sizeof(soft_and_hard))
                                   : -EINVAL;
}

int64_t sys_prlimit64(const uint64_t *argument)
{
    return argument[3] ? sys_getrlimit((const uint64_t[]){argument[1], argument[3]}) : 0;
}

/* glibc's qsort chooses its algorithm by this size, so it must not follow the machine's. */
int64_t sys_sysinfo(const uint64_t *argument)
{
    static const struct sysinfo info = {
        .totalram = 4 * GIB, .freeram = 4 * GIB, .procs = 1, .mem_unit = 1};

    return user_write(argument[0], &info, sizeof(info));
}

int64_t sys_getrandom(const uint64_t *argument)
{
    if (!user_can_write(argument[0], argument[1]))
        return -EFAULT;
    process_random((void *)argument[0], argument[1]);
    return argument[1];
}

/* One CPU, number 0, whichever one measures. */
int64_t sys_sched_getaffinity(const uint64_t *argument)
{
    static const uint64_t mask = 1;

    if ((uint32_t)argument[1] < sizeof(mask))
        return -EINVAL;
    return user_write(argument[2], &mask, sizeof(mask)) ? -EFAULT : (int64_t)sizeof(mask);
}

int64_t sys_getcpu(const uint64_t *argument)
{
    static const uint32_t zero = 0;

    for (unsigned i = 0; i < 2; i++)
        if (argument[i] && user_write(argument[i], &zero, sizeof(zero)))
            return -EFAULT;
    return 0;
}
