/* What the parts of this folder share. */
#ifndef KERNEL_METRIC_SET_H
#define KERNEL_METRIC_SET_H

#include "kernel/metric/metrics.h"
#include "kernel/metric/resolve.h"

#define NO_TABLES "the vendors' tables are not here, and `bareperf tables` fetches them"

struct shown_metric {
    struct formula *formula; /* NULL if this CPU has none of the name */
    const char *name;
    const struct shown_metric *parent;
    bool is_in_tree;
    const char *sampled_event;
};

struct metric_set {
    struct formulas all;
    const struct formula *first; /* of those to work out */
    struct shown_metric *shown;
    size_t count;
};

/* topdown.c */

/* Shows the tree down to `level`. False if this CPU has none. */
bool topdown_show(struct metric_set *set, unsigned level, struct context *context);

/* `values` are those of the shown metrics. */
void topdown_find_bottleneck(const struct metric_set *set, struct metric_value *values);

#endif
