#include "kernel/workload/linux/calls.h"

#include "kernel/log/log.h"
#include "kernel/workload/linux/call_names.h"
#include "kernel/workload/linux/process.h"

/* For what has no effect on a program that is alone. */
static int64_t succeed(const uint64_t *argument)
{
    (void)argument;
    return 0;
}

/* For what C libraries try first, and do without. */
static int64_t decline(const uint64_t *argument)
{
    (void)argument;
    return -ENOSYS;
}

static system_call *const calls[] = {
    [0] = sys_read,
    [1] = sys_write,
    [2] = sys_open,
    [3] = sys_close,
    [4] = sys_stat,
    [5] = sys_fstat,
    [6] = sys_stat, /* lstat */
    [7] = sys_poll,
    [8] = sys_lseek,
    [9] = sys_mmap,
    [10] = sys_mprotect,
    [11] = sys_munmap,
    [12] = sys_brk,
    [13] = sys_rt_sigaction,
    [14] = sys_rt_sigprocmask,
    [16] = sys_ioctl,
    [17] = sys_pread64,
    [19] = sys_readv,
    [20] = sys_writev,
    [21] = sys_access,
    [24] = succeed, /* sched_yield */
    [25] = sys_mremap,
    [28] = sys_madvise,
    [32] = sys_dup,
    [33] = sys_dup2,
    [35] = sys_nanosleep,
    [39] = sys_getpid,
    [40] = sys_sendfile,
    [56] = sys_clone,
    [57] = sys_clone, /* fork */
    [58] = sys_clone, /* vfork */
    [59] = sys_execve,
    [60] = sys_exit,
    [62] = sys_kill,
    [63] = sys_uname,
    [72] = sys_fcntl,
    [74] = succeed, /* fsync */
    [79] = sys_getcwd,
    [89] = sys_readlink,
    [96] = sys_gettimeofday,
    [97] = sys_getrlimit,
    [98] = sys_getrusage,
    [99] = sys_sysinfo,
    [100] = sys_times,
    [102] = sys_getuid,
    [104] = sys_getuid, /* getgid */
    [105] = succeed,    /* setuid */
    [106] = succeed,    /* setgid */
    [107] = sys_getuid, /* geteuid */
    [108] = sys_getuid, /* getegid */
    [110] = succeed,    /* getppid: 0, as for the first process of a container */
    [131] = sys_sigaltstack,
    [149] = succeed, /* mlock */
    [150] = succeed, /* munlock */
    [151] = succeed, /* mlockall */
    [152] = succeed, /* munlockall */
    [157] = sys_prctl,
    [158] = sys_arch_prctl,
    [160] = succeed,    /* setrlimit */
    [186] = sys_getpid, /* gettid */
    [200] = sys_kill,   /* tkill */
    [201] = sys_time,
    [202] = sys_futex,
    [203] = succeed, /* sched_setaffinity */
    [204] = sys_sched_getaffinity,
    [218] = sys_getpid, /* set_tid_address */
    [221] = succeed,    /* fadvise64 */
    [228] = sys_clock_gettime,
    [229] = sys_clock_getres,
    [230] = sys_clock_nanosleep,
    [231] = sys_exit, /* exit_group */
    [234] = sys_tgkill,
    [257] = sys_openat,
    [262] = sys_newfstatat,
    [267] = sys_readlinkat,
    [269] = sys_faccessat,
    [273] = succeed,  /* set_robust_list */
    [292] = sys_dup2, /* dup3 */
    [302] = sys_prlimit64,
    [309] = sys_getcpu,
    [318] = sys_getrandom,
    [322] = sys_execve,    /* execveat */
    [332] = decline,       /* statx */
    [334] = decline,       /* rseq */
    [435] = sys_clone,     /* clone3 */
    [439] = sys_faccessat, /* faccessat2 */
};

static void remember_unknown(struct unknown_calls *unknown, uint32_t number)
{
    for (unsigned i = 0; i < unknown->count; i++)
        if (unknown->numbers[i] == number)
            return;
    if (unknown->count < COUNT_OF(unknown->numbers))
        unknown->numbers[unknown->count++] = number;
}

int64_t system_call_dispatch(uint64_t rax, const uint64_t *argument)
{
    uint32_t number = rax;

    if (number < COUNT_OF(calls) && calls[number])
        return calls[number](argument);
    remember_unknown(current->unknown_calls, number);
    return -ENOSYS;
}

void unknown_calls_report(struct unknown_calls *unknown, const char *program)
{
    for (; unknown->reported < unknown->count; unknown->reported++) {
        uint32_t number = unknown->numbers[unknown->reported];

        log_note("%s made system call %u (%s), which bareperf does not have: it got ENOSYS",
                 program, number, system_call_name(number).text);
    }
}
