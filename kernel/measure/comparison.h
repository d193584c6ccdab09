/* The counts of several workloads, gathered a round at a time, and what their ratios show. */
#ifndef KERNEL_MEASURE_COMPARISON_H
#define KERNEL_MEASURE_COMPARISON_H

#include "kernel/measure/result.h"
#include "lib/arena.h"
#include "lib/paired_ratio.h"

/* One event in the whole run or in a region, with a reading for each round. */
struct gathered {
    struct region region; /* with no name for the whole run */
    uint64_t calls;
    size_t event; /* its place in the plan */
    struct count count;
    struct series series;
    struct gathered *next;
};

/* Starts out zeroed. */
struct contender {
    const char *name;
    enum status status;
    unsigned cpu;
    bool is_total; /* over several CPUs */
    uint64_t rounds;
    struct gathered *counts; /* a list */
};

/* Keeps one run's `measurement` in `arena`, with room for `most_rounds`. False if that is full. */
bool contender_add_round(struct contender *contender, const struct measurement *measurement,
                         uint64_t most_rounds, struct arena *arena);

/* Whether more rounds would tell nothing: each count is exact, or has been the same for long. */
bool contender_is_settled(const struct contender *contender);

/* After the last round. False: out of memory. */
bool contender_summarise(struct contender *contender);

/* Its count of the same thing as `other`, or NULL. */
const struct gathered *contender_find(const struct contender *contender,
                                      const struct gathered *other);

enum verdict {
    VERDICT_SAME,
    VERDICT_MORE,
    VERDICT_LESS,
    VERDICT_UNCLEAR,
    VERDICT_TOO_FEW_RUNS,
};

struct comparison {
    bool is_plain; /* neither count varied, so there is no interval */
    struct paired_ratio ratio;
    enum verdict verdict;
};

/* What the intervals of all contenders' comparisons with the first have in common. */
struct confidence {
    uint64_t odds; /* each misses the true ratio at most once in so many */
    size_t cut;
};

/* False: out of memory. */
bool comparison_choose_confidence(const struct contender *contenders, size_t count,
                                  struct confidence *confidence);

/* Both have values. */
struct comparison comparison_of(const struct count *baseline, const struct count *count,
                                struct confidence confidence);

#endif
