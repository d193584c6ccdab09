/*
 * Which registers to change on one CPU for a clock speed, or to turn its prefetchers off. Nothing
 * here writes one. None of them holds a voltage or a power limit, and each can be put back.
 */
#ifndef KERNEL_MEASURE_TUNING_H
#define KERNEL_MEASURE_TUNING_H

#include "pmu/pmu.h"

/* In the order of --speed's words. */
enum speed {
    SPEED_BASE = 1,
    SPEED_TURBO,
    SPEED_UNTOUCHED,
};

struct msr_change {
    uint32_t msr;
    uint64_t mask, bits;
    uint64_t before;
};

/* Starts out zeroed. */
struct tuning {
    struct msr_change changes[2];
    unsigned count;
    const char *control;  /* the mechanism's name */
    const char *obstacle; /* or why there is none */
};

void tuning_for_speed(struct tuning *tuning, const struct pmu_ops *ops, const struct pmu_caps *caps,
                      enum speed speed);
void tuning_for_no_prefetching(struct tuning *tuning, const struct pmu_ops *ops,
                               const struct pmu_caps *caps);

#endif
