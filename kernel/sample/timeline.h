/* The order and the times of a profile's samples, in a size that suits a slow serial line. */
#ifndef KERNEL_SAMPLE_TIMELINE_H
#define KERNEL_SAMPLE_TIMELINE_H

#include "kernel/sample/sampling.h"

/* There are at most so many streaks, and one more for each distinct stack, since even a single
 * slice needs those. */
#define TIMELINE_STREAKS 10000
#define TIMELINE_TIMES   256

/* Samples in a row that have the same stack. */
struct streak {
    uint32_t rank, count;
};

struct timeline {
    /* The samples of each slice are grouped by stack. A slice of 1 keeps their whole order. */
    uint64_t slice;
    size_t streak_count;
    struct streak *streaks;

    /* TSC ticks since the start: of samples 0, `step`, 2 * `step` and so on, and of the last. */
    uint64_t step;
    size_t time_count;
    uint64_t *times;
    uint64_t duration;
};

/* From the latest run's `samples`, in which the first address has become a rank below `ranks`. It
 * takes scratch memory. False: there is too little. */
bool timeline_make(struct timeline *timeline, const struct sampling *sampling, uint64_t samples,
                   size_t ranks);

#endif
