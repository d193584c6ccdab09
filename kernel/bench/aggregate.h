/* From the readings of a longer and a shorter window to the cost of one copy of a snippet. */
#ifndef KERNEL_BENCH_AGGREGATE_H
#define KERNEL_BENCH_AGGREGATE_H

#include "lib/base.h"

enum aggregate {
    AGGREGATE_AVG, /* the mean without the lowest and the highest fifth */
    AGGREGATE_MEDIAN,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
};

/* Noise can make the longer window the cheaper one, so a figure has a sign. */
struct figure {
    bool negative;
    uint128_t numerator, denominator;
};

struct summary {
    struct figure value;
    struct figure least, most; /* over every pairing of a longer with a shorter reading */
};

/* Sorts both arrays of `count` readings, at least one, and divides the differences by `copies`. */
struct summary aggregate_readings(uint64_t *longer, uint64_t *shorter, size_t count,
                                  enum aggregate aggregate, uint64_t copies);

/* Multiplies each of its figures by a fraction. */
void summary_scale(struct summary *summary, uint64_t numerator, uint64_t denominator);

struct figure_text {
    char text[48];
};

/* A figure that rounds to zero has no sign. */
struct figure_text figure_text(struct figure figure, unsigned decimals);

bool figure_rounds_to_zero(struct figure figure, unsigned decimals);

#endif
