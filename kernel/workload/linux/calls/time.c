/* System calls that read the clock, and that sleep. */
#include <linux/resource.h>
#include <linux/time.h>

#include "kernel/workload/linux/calls/calls.h"

#define NS_PER_TICK (NS_PER_SECOND / CLOCK_TICKS)

/* A century: sleeping longer would overflow. */
#define LONGEST_SECONDS (UINT64_C(36525) * 86400)

struct moment moment_of(uint64_t ns, uint64_t ns_per_fraction)
{
    return (struct moment){ns / NS_PER_SECOND, ns % NS_PER_SECOND / ns_per_fraction};
}

int64_t moment_read(uint64_t address, uint64_t ns_per_fraction, uint64_t *ns)
{
    struct moment given;

    if (user_read(&given, address, sizeof(given)))
        return -EFAULT;
    if ((int64_t)given.seconds < 0 || given.fraction >= NS_PER_SECOND / ns_per_fraction)
        return -EINVAL;
    *ns =
        min_u64(given.seconds, LONGEST_SECONDS) * NS_PER_SECOND + given.fraction * ns_per_fraction;
    return 0;
}

static uint64_t origin_of(uint32_t clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI
               ? clock_read_epoch()
               : 0;
}

uint64_t deadline_of(uint64_t ns, bool is_absolute, uint32_t clock)
{
    return is_absolute ? ns - min_u64(ns, origin_of(clock)) : clock_now() + ns;
}

int64_t deadline_read(uint64_t address, bool is_absolute, uint32_t clock, uint64_t *deadline)
{
    uint64_t ns = 0;
    int64_t error = address ? moment_read(address, 1, &ns) : 0;

    *deadline = address ? deadline_of(ns, is_absolute, clock) : NEVER;
    return error;
}

/* Every thread's and process's CPU time is that of all of them. Negative clocks name such times. */
static uint64_t read_clock(uint32_t clock)
{
    bool is_cpu_time =
        clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || (int32_t)clock < 0;

    return origin_of(clock) + clock_read() - (is_cpu_time ? clock_slept() : 0);
}

static int64_t write_moment(uint64_t address, struct moment moment)
{
    return user_write(address, &moment, sizeof(moment));
}

int64_t sys_clock_gettime(const uint64_t *argument)
{
    if ((int)argument[0] > CLOCK_TAI)
        return -EINVAL;
    return write_moment(argument[1], moment_of(read_clock(argument[0]), 1));
}

int64_t sys_clock_getres(const uint64_t *argument)
{
    return argument[1] ? write_moment(argument[1], moment_of(1, 1)) : 0;
}

int64_t sys_gettimeofday(const uint64_t *argument)
{
    static const uint64_t utc = 0;

    if (user_write_if_asked(argument[1], &utc, sizeof(utc)))
        return -EFAULT;
    return argument[0] ? write_moment(argument[0], moment_of(read_clock(CLOCK_REALTIME), NS_PER_US))
                       : 0;
}

int64_t sys_time(const uint64_t *argument)
{
    int64_t seconds = read_clock(CLOCK_REALTIME) / NS_PER_SECOND;

    return user_write_if_asked(argument[0], &seconds, sizeof(seconds)) ? -EFAULT : seconds;
}

/* All of the CPU time is user time. */
int64_t sys_times(const uint64_t *argument)
{
    const int64_t ticks[4] = {read_clock(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_TICK};

    return user_write_if_asked(argument[0], ticks, sizeof(ticks))
               ? -EFAULT
               : (int64_t)(clock_now() / NS_PER_TICK);
}

int64_t sys_getrusage(const uint64_t *argument)
{
    const struct {
        struct moment user, system;
        uint64_t counters[14];
    } usage = {.user = moment_of(
                   (int)argument[0] == RUSAGE_CHILDREN ? 0 : read_clock(CLOCK_PROCESS_CPUTIME_ID),
                   NS_PER_US)};

    return user_write(argument[1], &usage, sizeof(usage));
}

int64_t sys_clock_nanosleep(const uint64_t *argument)
{
    bool is_absolute = argument[1] & TIMER_ABSTIME;
    uint64_t deadline;
    int64_t error =
        argument[2] ? deadline_read(argument[2], is_absolute, argument[0], &deadline) : -EFAULT;

    if (error || (error = task_wait(NULL, deadline, EINTR)) != -EINTR)
        return error == -ETIMEDOUT ? 0 : error;
    deadline = current->call.deadline;
    if (!is_absolute && argument[3])
        write_moment(argument[3], moment_of(deadline - min_u64(deadline, clock_now()), 1));
    return -EINTR;
}
