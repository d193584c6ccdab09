#include "kernel/workload/linux/calls.h"

#include <asm/unistd_64.h>

#include "kernel/log/log.h"
#include "kernel/workload/linux/process.h"

/* A call is a function, or has the same answer every time. */
#define CALL(name, function) [__NR_##name] = {true, function, 0}
#define ANSWER(name, value)  [__NR_##name] = {true, NULL, value}

static const struct {
    bool known;
    system_call *function;
    int answer;
} calls[] = {
    CALL(read, sys_read),
    CALL(write, sys_write),
    CALL(open, sys_open),
    CALL(close, sys_close),
    CALL(stat, sys_stat),
    CALL(fstat, sys_fstat),
    CALL(lstat, sys_stat),
    CALL(poll, sys_poll),
    CALL(lseek, sys_lseek),
    CALL(mmap, sys_mmap),
    CALL(mprotect, sys_mprotect),
    CALL(munmap, sys_munmap),
    CALL(brk, sys_brk),
    CALL(rt_sigaction, sys_rt_sigaction),
    CALL(rt_sigprocmask, sys_rt_sigprocmask),
    CALL(ioctl, sys_ioctl),
    CALL(pread64, sys_pread64),
    CALL(readv, sys_readv),
    CALL(writev, sys_writev),
    CALL(access, sys_access),
    CALL(mremap, sys_mremap),
    CALL(madvise, sys_madvise),
    CALL(dup, sys_dup),
    CALL(dup2, sys_dup2),
    CALL(nanosleep, sys_nanosleep),
    CALL(sendfile, sys_sendfile),
    CALL(clone, sys_clone),
    CALL(fork, sys_clone),
    CALL(vfork, sys_clone),
    CALL(execve, sys_execve),
    CALL(exit, sys_exit),
    CALL(kill, sys_kill),
    CALL(uname, sys_uname),
    CALL(fcntl, sys_fcntl),
    CALL(getcwd, sys_getcwd),
    CALL(readlink, sys_readlink),
    CALL(gettimeofday, sys_gettimeofday),
    CALL(getrlimit, sys_getrlimit),
    CALL(getrusage, sys_getrusage),
    CALL(sysinfo, sys_sysinfo),
    CALL(times, sys_times),
    CALL(sigaltstack, sys_sigaltstack),
    CALL(prctl, sys_prctl),
    CALL(arch_prctl, sys_arch_prctl),
    CALL(tkill, sys_kill),
    CALL(time, sys_time),
    CALL(futex, sys_futex),
    CALL(sched_getaffinity, sys_sched_getaffinity),
    CALL(clock_gettime, sys_clock_gettime),
    CALL(clock_getres, sys_clock_getres),
    CALL(clock_nanosleep, sys_clock_nanosleep),
    CALL(exit_group, sys_exit),
    CALL(tgkill, sys_tgkill),
    CALL(openat, sys_openat),
    CALL(newfstatat, sys_newfstatat),
    CALL(readlinkat, sys_readlinkat),
    CALL(faccessat, sys_faccessat),
    CALL(dup3, sys_dup2),
    CALL(prlimit64, sys_prlimit64),
    CALL(getcpu, sys_getcpu),
    CALL(getrandom, sys_getrandom),
    CALL(execveat, sys_execve),
    CALL(clone3, sys_clone),
    CALL(faccessat2, sys_faccessat),
    /* The program is alone, like the first process of a container, and nobody special. */
    ANSWER(getppid, 0),
    ANSWER(getpid, PROCESS_ID),
    ANSWER(getuid, USER_ID),
    ANSWER(getgid, USER_ID),
    ANSWER(geteuid, USER_ID),
    ANSWER(getegid, USER_ID),
    ANSWER(gettid, PROCESS_ID),
    ANSWER(set_tid_address, PROCESS_ID),
    /* These have no effect on a program that is alone. */
    ANSWER(sched_yield, 0),
    ANSWER(fsync, 0),
    ANSWER(setuid, 0),
    ANSWER(setgid, 0),
    ANSWER(mlock, 0),
    ANSWER(munlock, 0),
    ANSWER(mlockall, 0),
    ANSWER(munlockall, 0),
    ANSWER(setrlimit, 0),
    ANSWER(sched_setaffinity, 0),
    ANSWER(fadvise64, 0),
    ANSWER(set_robust_list, 0),
    /* C libraries try these first, and do without. */
    ANSWER(statx, -ENOSYS),
    ANSWER(rseq, -ENOSYS),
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

    if (number < COUNT_OF(calls) && calls[number].known)
        return calls[number].function ? calls[number].function(argument) : calls[number].answer;
    remember_unknown(current->unknown_calls, number);
    return -ENOSYS;
}

void unknown_calls_report(struct unknown_calls *unknown, const char *program)
{
    for (; unknown->reported < unknown->count; unknown->reported++) {
        uint32_t number = unknown->numbers[unknown->reported];
        const char *name = number < MAX_CALL_NAMES ? system_call_names[number] : NULL;

        log_note("%s made system call %u (%s), which bareperf does not have: it got ENOSYS",
                 program, number, name ? name : "unknown");
    }
}
