/*
 * The ratio of two quantities that were measured in pairs: Hodges and Lehmann's estimate, with the
 * confidence interval of Wilcoxon's signed-rank test. That assumes no distribution of the noise,
 * is hardly moved by outliers, and leaves out whatever drift the two of a pair have in common.
 */
#ifndef LIB_PAIRED_RATIO_H
#define LIB_PAIRED_RATIO_H

#include "lib/base.h"

#define MOST_PAIRS 1000

/* The denominator may be 0. */
struct fraction {
    uint64_t numerator, denominator;
};

struct paired_ratio {
    struct fraction estimate;
    bool has_interval; /* false: there are too few pairs */
    struct fraction low, high;
};

/* The numbers that signed_rank_cut() needs to work in. */
static inline size_t signed_rank_room(size_t pairs)
{
    return pairs * (pairs + 1) / 4 + 1;
}

/* The rank, counted from each end, of the bounds of an interval that misses the true ratio at most
 * once in `odds`. 0 if the pairs are too few for any. */
size_t signed_rank_cut(size_t pairs, uint64_t odds, uint64_t *room);

/* The fewest pairs whose cut is not 0. */
size_t signed_rank_least_pairs(uint64_t odds);

/* Of `second` to `first`. There is at least one pair. */
struct paired_ratio paired_ratio_of(const uint64_t *first, const uint64_t *second, size_t pairs,
                                    size_t cut);

#endif
