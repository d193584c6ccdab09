/* The formulas that do not come from the vendors' tables. */
#ifndef KERNEL_METRIC_BUILT_IN_H
#define KERNEL_METRIC_BUILT_IN_H

#include "kernel/measure/tables.h"

/* Of all the groups below together. */
#define MOST_BUILT_IN_FORMULAS 32

struct built_in_formulas {
    const struct listed_metric *list;
    size_t count;
};

struct built_in_formulas formulas_of_every_cpu(void);

/* For a core whose vendor's list has no top-down formulas. There may be none here either. */
struct built_in_formulas formulas_of_plain_tree(const struct pmu_caps *caps);

/* Named after the events that they replace where PERF_METRICS cannot be used. */
struct built_in_formulas formulas_of_stand_ins(const struct pmu_caps *caps);

#endif
