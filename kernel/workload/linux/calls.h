/* The system calls, with Linux's contracts for a process that is alone on a read-only disk. */
#ifndef KERNEL_WORKLOAD_LINUX_CALLS_H
#define KERNEL_WORKLOAD_LINUX_CALLS_H

#include "kernel/workload/linux/abi.h"

/* By number, or NULL. mk/kernel.mk makes the list from Linux's header. */
#define MAX_CALL_NAMES 1024
extern const char *const system_call_names[MAX_CALL_NAMES];

/* From entry.asm. */
int64_t system_call_dispatch(uint64_t rax, const uint64_t *argument);

/* The calls that a program made and the table lacks. Starts out zeroed. */
struct unknown_calls {
    uint32_t numbers[64];
    unsigned count, reported;
};

/* Names those that are new. */
void unknown_calls_report(struct unknown_calls *unknown, const char *program);

/* calls_memory.c */
system_call sys_brk, sys_mmap, sys_munmap, sys_mprotect, sys_mremap, sys_madvise;

/* calls_io.c */
system_call sys_read, sys_pread64, sys_readv, sys_write, sys_writev, sys_sendfile, sys_lseek,
    sys_close, sys_dup, sys_dup2, sys_fcntl, sys_ioctl, sys_poll;

/* calls_paths.c */
system_call sys_open, sys_openat, sys_stat, sys_fstat, sys_newfstatat, sys_access, sys_faccessat,
    sys_readlink, sys_readlinkat, sys_getcwd;

/* calls_signals.c */
system_call sys_rt_sigaction, sys_rt_sigprocmask, sys_sigaltstack, sys_kill, sys_tgkill;

/* calls_time.c */
system_call sys_clock_gettime, sys_clock_getres, sys_gettimeofday, sys_time, sys_times,
    sys_getrusage, sys_nanosleep, sys_clock_nanosleep, sys_futex;

/* calls_process.c */
system_call sys_exit, sys_clone, sys_execve, sys_arch_prctl, sys_uname, sys_getrlimit,
    sys_prlimit64, sys_sysinfo, sys_getrandom, sys_sched_getaffinity, sys_getcpu, sys_prctl;

#endif
