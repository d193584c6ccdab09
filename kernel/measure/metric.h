/* perf's derived metric for a row of `stat`. */
#ifndef KERNEL_MEASURE_METRIC_H
#define KERNEL_MEASURE_METRIC_H

#include "kernel/measure/measure.h"

struct metric {
    const char *unit; /* NULL if the row has no metric */
    uint128_t numerator, denominator;
    unsigned decimals;
    bool percent;
};

/* The first counted row of each generic event for each choice of rings: what ratios divide by. */
struct metric_bases {
    uint64_t value[PMU_GENERIC_EVENTS][PMU_RING_ALL + 1];
    uint64_t nanoseconds;
};

void metric_find_bases(const struct measurement *measurement, struct metric_bases *bases);
struct metric metric_of(const struct count *count, const struct metric_bases *bases);

#endif
