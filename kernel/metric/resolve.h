/* Finds what the names in a formula stand for, and adds the events among them to a plan. */
#ifndef KERNEL_METRIC_RESOLVE_H
#define KERNEL_METRIC_RESOLVE_H

#include "kernel/measure/context.h"
#include "kernel/metric/formula.h"

struct resolver {
    struct formulas all;
    struct context *context;
    bool shares_core; /* with a CPU that runs at the same time */
    struct formula *first, **last;
    unsigned depth;
    struct problem *problem;
};

/* With every formula that it needs. Each is then on the list, after those that it needs. */
bool resolve_formula(struct resolver *resolver, struct formula *formula);

/* Unless it `may_count_more`, a formula that is not resolved yet is taken to have no value. */
bool resolve_threshold(struct resolver *resolver, struct formula *formula, bool may_count_more);

#endif
