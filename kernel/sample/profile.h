/* The samples of one event on one CPU, with equal stacks merged. All in scratch memory. */
#ifndef KERNEL_SAMPLE_PROFILE_H
#define KERNEL_SAMPLE_PROFILE_H

#include "kernel/sample/sampling.h"
#include "kernel/sample/timeline.h"

struct stack {
    uint64_t count;
    uint32_t rank; /* its index in the profile */
    uint32_t depth;
    uint64_t address[]; /* the sampled one, then return addresses */
};

struct profile {
    unsigned cpu;
    const char *name;
    const struct pmu_event *event;
    enum pmu_status status; /* unless it was sampled, the figures are zero */
    const char *note;
    bool is_refused; /* the workload tampers with its counter */
    uint64_t period, asked_period;
    uint64_t events; /* the workload's own */
    uint64_t samples;
    uint64_t lost;    /* overflows that found the buffer full */
    uint64_t skipped; /* periods that passed while an interrupt was on its way */
    uint64_t stray;   /* interrupts that no overflow explains */
    bool throttled;
    bool is_sparse; /* under --function */
    bool missed;    /* an overflow at the end that no interrupt followed */
    struct sample_options options;
    enum pmu_facility facility;
    enum pmu_data data; /* what its samples can tell of an access */
    bool tells_mispredictions;
    struct noise noise;
    struct stack **stacks; /* most frequent first */
    size_t stack_count;
    struct timeline timeline;

    /* If the samples have details: those, packed, and each address of code in them. */
    const char *details;
    size_t details_size;
    struct stack **mentioned;
    size_t mentioned_count;
};

static inline bool profile_was_sampled(const struct profile *profile)
{
    return profile->status == PMU_COUNTED || profile->status == PMU_SUBSTITUTE;
}

/* Fills in the rest from the latest run, whose buffer it uses up. False: out of memory. */
bool profile_collect(struct profile *profile, const struct sampling *sampling);

#endif
