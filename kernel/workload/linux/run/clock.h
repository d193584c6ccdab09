/* The program's time, in nanoseconds since its start, and the timers that wait for it. */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_CLOCK_H
#define KERNEL_WORKLOAD_LINUX_RUN_CLOCK_H

#include "kernel/workload/workload.h"

#define NEVER UINT64_MAX

/* For each command. */
void clock_clear(void);

/* For each run. */
void clock_reset(enum program_clock kind);

enum program_clock clock_kind(void);

/* For the image's own use: it takes no time. */
uint64_t clock_now(void);

/* For the program. The steps clock moves with each reading. */
uint64_t clock_read(void);

/* What RDTSC gives while it is simulated: a tick a nanosecond. */
uint64_t clock_read_tsc(void);

/* The part of the time in which every task slept. */
uint64_t clock_slept(void);

/* What CLOCK_REALTIME read at the start. */
uint64_t clock_epoch(void);
uint64_t clock_read_epoch(void); /* for the program */

/* The date of a change to a file, which is later than that of any other. */
uint64_t clock_date_of_change(void);

/* In a rehearsal: makes this run and the later ones start no earlier than a file's date. */
void clock_start_after(uint64_t date);

/* Lets time go by in a program that would wait for it for ever. Only the steps clock needs that. */
void clock_nudge(uint64_t ns);

/* Starts out zeroed, but for `expire`. */
struct timer {
    void (*expire)(struct timer *timer);
    uint64_t deadline;
    uint64_t interval;    /* unless 0, it is set again */
    uint64_t expirations; /* that the latest call of `expire` stands for */
    bool is_set;
    struct timer *previous, *next;
};

/* NEVER cancels it. */
void timer_set(struct timer *timer, uint64_t deadline);

bool timers_are_set(void);

/* Until the first is due, or NEVER. */
uint64_t timers_time_left(void);

/* Calls those that are due. */
void timers_expire(void);

/* Sleeps until the first one is due. There must be one. */
void timers_wait(void);

#endif
