/* Writes a sample that is more than an address: its callers, its branches, its access. */
#ifndef KERNEL_SAMPLE_CAPTURE_H
#define KERNEL_SAMPLE_CAPTURE_H

#include "kernel/sample/sampling.h"

struct interruption {
    const struct interrupt_frame *frame;
    uint64_t rbp;
};

/* The most bytes that one can take. */
size_t capture_largest(const struct sample_options *options);

/* At `next`, which it moves on. With `at`, the branch records are paused. */
void capture_sample(struct sampling *sampling, const struct pmu_precise_sample *taken,
                    const struct interruption *at);

static inline unsigned ring_of(const struct sampling *sampling, uint64_t address)
{
    return sampling->workload->user_mode && address < LOWER_HALF_END ? PMU_RING_USER
                                                                     : PMU_RING_KERNEL;
}

static inline unsigned branch_rings_of(const struct sampling *sampling)
{
    return sampling->options.branch_rings ? sampling->options.branch_rings : sampling->event->rings;
}

#endif
