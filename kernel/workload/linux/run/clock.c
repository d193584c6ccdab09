#include "kernel/workload/linux/run/clock.h"

#include "arch/rtc.h"
#include "arch/tsc.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/run.h"

/* Long enough that no interval is zero, in whatever unit a program divides by it. */
#define NS_PER_READING     UINT64_C(1000000)
#define NS_PER_TSC_READING 1000
#define NS_BETWEEN_CHANGES 1000

/* A repeating timer's handler may read the clock, and must end before it is due again. */
#define READINGS_PER_INTERVAL 64

/* 2020-01-01 00:00 UTC. */
#define SIMULATED_EPOCH (UINT64_C(1577836800) * NS_PER_SECOND)

static struct {
    enum program_clock kind;
    uint64_t first_tsc;
    uint64_t now, slept, tsc_lead;
    uint64_t step;
    uint64_t epoch, latest_change;
    bool was_date_used;
    struct timer *first, *last; /* by deadline */
} clock;

/* It outlasts a run. */
static uint64_t starting_date;

void clock_clear(void)
{
    starting_date = SIMULATED_EPOCH;
}

void clock_reset(enum program_clock kind)
{
    clock = (typeof(clock)){.kind = kind, .step = NS_PER_READING, .epoch = starting_date};
    if (kind == PROGRAM_CLOCK_REAL) {
        clock.epoch = max_u64(rtc_seconds() * NS_PER_SECOND, starting_date);
        clock.first_tsc = rdtsc();
    }
}

enum program_clock clock_kind(void)
{
    return clock.kind;
}

uint64_t clock_now(void)
{
    if (clock.kind == PROGRAM_CLOCK_REAL)
        clock.now =
            max_u64(clock.now, tsc_to_ns(max_u64(rdtsc(), clock.first_tsc) - clock.first_tsc));
    if (clock.kind == PROGRAM_CLOCK_WORK) {
        struct thread *thread = this_thread;
        uint64_t reading = rdmsr(thread->work_counter.msr);

        clock.now += (reading - thread->program.last_work) & thread->work_counter.mask;
        thread->program.last_work = reading;
    }
    return clock.now;
}

void clock_nudge(uint64_t ns)
{
    if (clock.kind == PROGRAM_CLOCK_STEPS)
        clock.now += ns;
}

uint64_t clock_read(void)
{
    run.read_clock = true;
    clock_nudge(clock.step);
    return clock_now();
}

/* The loader reads it a few times in every program, which must not move the other clocks. */
uint64_t clock_read_tsc(void)
{
    if (clock.kind == PROGRAM_CLOCK_STEPS)
        clock.tsc_lead += NS_PER_TSC_READING;
    return clock_now() + clock.tsc_lead;
}

uint64_t clock_slept(void)
{
    return clock.slept;
}

uint64_t clock_epoch(void)
{
    return clock.epoch;
}

uint64_t clock_read_epoch(void)
{
    clock.was_date_used = true;
    return clock.epoch;
}

void clock_start_after(uint64_t date)
{
    if (date <= clock.epoch || !run.is_rehearsal)
        return;
    starting_date = clock.epoch = date;
    run.saw_date_jump |= clock.was_date_used;
    if (run.saw_date_jump && run.ends_at_date_jump)
        run_end(STATUS_OK, "is to start again");
}

uint64_t clock_date_of_change(void)
{
    uint64_t date =
        max_u64(clock_read_epoch() + clock_now(), clock.latest_change + NS_BETWEEN_CHANGES);

    clock.epoch = date - clock.now;
    return clock.latest_change = date;
}

void timer_set(struct timer *timer, uint64_t deadline)
{
    if (timer->is_set) {
        *(timer->previous ? &timer->previous->next : &clock.first) = timer->next;
        *(timer->next ? &timer->next->previous : &clock.last) = timer->previous;
    }
    timer->deadline = deadline;
    timer->is_set = deadline != NEVER;
    if (!timer->is_set)
        return;
    run.set_timer = true;
    if (timer->interval)
        clock.step = min_u64(clock.step, timer->interval / READINGS_PER_INTERVAL + 1);
    timer->previous = clock.last;
    while (timer->previous && timer->previous->deadline > deadline)
        timer->previous = timer->previous->previous;
    timer->next = timer->previous ? timer->previous->next : clock.first;
    *(timer->previous ? &timer->previous->next : &clock.first) = timer;
    *(timer->next ? &timer->next->previous : &clock.last) = timer;
}

uint64_t timers_time_left(void)
{
    return clock.first ? clock.first->deadline - min_u64(clock.first->deadline, clock_now())
                       : NEVER;
}

bool timers_are_set(void)
{
    return clock.first;
}

void timers_expire(void)
{
    for (uint64_t now = clock.first ? clock_now() : 0;
         clock.first && clock.first->deadline <= now;) {
        struct timer *timer = clock.first;
        uint64_t interval = timer->interval;

        timer->expirations = interval ? 1 + (now - timer->deadline) / interval : 1;
        timer_set(timer, interval ? timer->deadline + timer->expirations * interval : NEVER);
        timer->expire(timer);
    }
}

void timers_wait(void)
{
    uint64_t deadline = clock.first->deadline;

    clock.slept += deadline - min_u64(deadline, clock_now());
    while (clock.kind == PROGRAM_CLOCK_REAL && clock_now() < deadline)
        spin_pause();
    clock.now = max_u64(clock.now, deadline);
}
