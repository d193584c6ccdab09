/* Time is simulated, so that no run can differ from another: it passes only when it is asked for.
 */
#include <linux/futex.h>
#include <linux/time.h>

#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/user.h"

#define NS_PER_US   1000
#define NS_PER_TICK (NS_PER_SECOND / CLOCK_TICKS)

/* Long enough that no interval is zero, in whatever unit a program divides by it. */
#define NS_PER_READING UINT64_C(1000000)

/* 2020-01-01 00:00 UTC. */
#define START_NS (UINT64_C(1577836800) * NS_PER_SECOND)

/* A century: sleeping longer would overflow. */
#define LONGEST_SECONDS (UINT64_C(36525) * 86400)

/* A timespec or a timeval. */
struct moment {
    uint64_t seconds, fraction;
};

static uint64_t origin_of(uint32_t clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI
               ? START_NS
               : 0;
}

static uint64_t read_clock(uint32_t clock)
{
    current->read_clock = true;
    current->elapsed_ns += NS_PER_READING;
    return origin_of(clock) + current->elapsed_ns;
}

static struct moment moment_of(uint64_t ns, uint64_t ns_per_fraction)
{
    return (struct moment){ns / NS_PER_SECOND, ns % NS_PER_SECOND / ns_per_fraction};
}

static int64_t write_moment(uint64_t address, struct moment moment)
{
    return user_write(address, &moment, sizeof(moment));
}

int64_t sys_clock_gettime(const uint64_t *argument)
{
    return write_moment(argument[1], moment_of(read_clock(argument[0]), 1));
}

int64_t sys_clock_getres(const uint64_t *argument)
{
    return argument[1] ? write_moment(argument[1], moment_of(1, 1)) : 0;
}

int64_t sys_gettimeofday(const uint64_t *argument)
{
    static const uint64_t utc = 0;

    if (argument[1] && user_write(argument[1], &utc, sizeof(utc)))
        return -EFAULT;
    return argument[0] ? write_moment(argument[0], moment_of(read_clock(CLOCK_REALTIME), NS_PER_US))
                       : 0;
}

int64_t sys_time(const uint64_t *argument)
{
    int64_t seconds = read_clock(CLOCK_REALTIME) / NS_PER_SECOND;

    return argument[0] && user_write(argument[0], &seconds, sizeof(seconds)) ? -EFAULT : seconds;
}

/* All of the time is user time. */
int64_t sys_times(const uint64_t *argument)
{
    const int64_t ticks[4] = {read_clock(CLOCK_MONOTONIC) / NS_PER_TICK};

    return argument[0] && user_write(argument[0], ticks, sizeof(ticks)) ? -EFAULT : ticks[0];
}

int64_t sys_getrusage(const uint64_t *argument)
{
    const struct {
        struct moment user, system;
        uint64_t counters[14];
    } usage = {.user = moment_of(read_clock(CLOCK_MONOTONIC), NS_PER_US)};

    return user_write(argument[1], &usage, sizeof(usage));
}

/* Moves the clock on by the timespec at `address` or, if it is `absolute`, up to it. */
static int64_t pass_time(uint64_t address, bool absolute, uint32_t clock)
{
    struct moment asked;

    if (user_read(&asked, address, sizeof(asked)))
        return -EFAULT;
    if ((int64_t)asked.seconds < 0 || asked.fraction >= NS_PER_SECOND)
        return -EINVAL;
    uint64_t ns = min_u64(asked.seconds, LONGEST_SECONDS) * NS_PER_SECOND + asked.fraction;
    uint64_t now = absolute ? origin_of(clock) + current->elapsed_ns : 0;

    current->elapsed_ns += ns - min_u64(ns, now);
    return 0;
}

int64_t sys_nanosleep(const uint64_t *argument)
{
    return pass_time(argument[0], false, CLOCK_MONOTONIC);
}

int64_t sys_clock_nanosleep(const uint64_t *argument)
{
    return pass_time(argument[2], argument[1] & TIMER_ABSTIME, argument[0]);
}

/* With one thread there is nobody to wake, and nobody to end a wait but its time-out. */
int64_t sys_futex(const uint64_t *argument)
{
    uint32_t command = argument[1] & FUTEX_CMD_MASK, value;

    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        return 0;
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        return -ENOSYS;
    if (user_read(&value, argument[0], sizeof(value)))
        return -EFAULT;
    if (value != (uint32_t)argument[2])
        return -EAGAIN;
    if (!argument[3])
        process_end(STATUS_FAULT, "deadlocked: it waits on a futex, and has no other thread");
    int64_t error =
        pass_time(argument[3], command == FUTEX_WAIT_BITSET,
                  argument[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC);

    return error ? error : -ETIMEDOUT;
}
