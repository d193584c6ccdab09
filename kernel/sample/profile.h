/* The samples of one event on one CPU, with equal stacks merged. All in scratch memory. */
#ifndef KERNEL_SAMPLE_PROFILE_H
#define KERNEL_SAMPLE_PROFILE_H

#include "kernel/sample/sampling.h"

struct stack {
    uint64_t count;
    size_t depth;
    uint64_t address[]; /* the sampled one, then return addresses */
};

struct profile {
    unsigned cpu;
    const char *name;
    const struct pmu_event *event;
    const struct pmu_placement *placement; /* without a place, the rest is zero */
    uint64_t period, asked_period;
    uint64_t events;
    uint64_t samples;
    uint64_t lost;    /* overflows that found the buffer full */
    uint64_t skipped; /* periods that passed while an interrupt was on its way */
    uint64_t stray;   /* interrupts that no overflow explains */
    bool throttled;
    bool missed; /* an overflow at the end that no interrupt followed */
    bool chains;
    struct noise noise;
    struct stack **stacks; /* most frequent first */
    size_t stack_count;
};

/* Fills in the figures and the stacks from the latest run. False: out of memory. */
bool profile_collect(struct profile *profile, const struct sampling *sampling);

#endif
