/* Running statistics of repeated counts, in integers. Start from a zeroed structure. */
#ifndef LIB_STATISTICS_H
#define LIB_STATISTICS_H

#include "lib/base.h"

struct statistics {
    uint64_t count, min, max;
    uint64_t first; /* deviations are taken from here, which keeps their squares small */
    uint128_t sum, squared_deviations;
};

void statistics_add(struct statistics *statistics, uint64_t value);

/* Rounded to the nearest integer; 0 without values. */
uint64_t statistics_mean(const struct statistics *statistics);

/* perf's "+- x%": the standard error of the mean, in millionths of the mean. */
uint64_t statistics_spread_ppm(const struct statistics *statistics);

#endif
