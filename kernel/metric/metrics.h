/* Metrics, from the options to their values. No floating-point number leaves this folder. */
#ifndef KERNEL_METRIC_METRICS_H
#define KERNEL_METRIC_METRICS_H

#include "kernel/measure/context.h"
#include "kernel/measure/result.h"
#include "kernel/measure/tables.h"
#include "kernel/request/usage.h"

#define MAX_TOPDOWN_LEVEL 6

struct metric_options {
    struct word_list names;       /* -M */
    struct word_list definitions; /* --metric */
    bool topdown;
    uint64_t level;
    unsigned detail; /* how often -d was given */
};

struct metric_value {
    const char *name, *unit;
    enum pmu_status status;
    const char *note; /* why it has no value, or is a substitute */
    __int128 billionths;
    bool is_exact; /* it rests on instructions and branches alone */
    bool has_threshold, is_past_threshold;

    /* For --topdown, in which each comes after its parent. */
    unsigned level; /* 0 for any other */
    const char *parent;
    bool is_bottleneck;
    const char *meaning, *sampled_event; /* only for the deepest bottleneck */
    bool is_elsewhere;                   /* it needs what another CPU of the team reads */
};

/* The metrics of one CPU's plan. */
struct metric_set;

static inline bool metric_has_value(const struct metric_value *value)
{
    return value->status == PMU_COUNTED || value->status == PMU_SUBSTITUTE;
}

/* Whether they take the place of the default events. */
static inline bool metrics_are_chosen(const struct metric_options *options)
{
    return options->names.count || options->definitions.count || options->topdown || options->level;
}

/* Adds the events that they need to the plan, before its passes are made. NULL with a problem. A
 * name that this CPU lacks is one only if `is_strict`, and otherwise costs its row. */
struct metric_set *metrics_plan(const struct metric_options *options, struct context *context,
                                bool has_regions, bool shares_core, bool is_strict,
                                struct problem *problem);

/* Whether it shows a metric of this name, and whether this CPU has one at all. */
bool metric_set_has(const struct metric_set *set, const char *name);
bool metrics_know(const struct pmu_caps *caps, const char *name);

/* Whether two CPUs have the same metrics, and so the same events. */
bool metric_sets_are_alike(const struct metric_set *first, const struct metric_set *second);

/* Gives a measurement and its regions their `values`. False: out of memory. */
bool metrics_evaluate(const struct metric_set *set, struct measurement *measurement);

bool metric_is_in_group(const struct listed_metric *metric, const char *group);

/* Those that -M takes on this CPU. False with a problem. */
bool metrics_list(const struct pmu_caps *caps,
                  void (*each)(void *context, const struct listed_metric *metric, const char *unit),
                  void *context, struct problem *problem);

#endif
