/* The metrics that one CPU has: the user's, its vendor's, and a few for every CPU. */
#ifndef KERNEL_METRIC_FORMULA_H
#define KERNEL_METRIC_FORMULA_H

#include "kernel/measure/tables.h"
#include "kernel/metric/expression.h"
#include "kernel/request/usage.h"

struct formula {
    struct listed_metric listed;
    const char *unit;
    double scale;
    unsigned level; /* in the top-down tree, or 0 */
    enum {
        FORMULA_LISTED,
        FORMULA_OWN,      /* the user's */
        FORMULA_STAND_IN, /* for the top-down register's event of that name */
    } origin;

    /* For resolve.c. */
    enum {
        FORMULA_UNUSED,
        FORMULA_RESOLVING,
        FORMULA_RESOLVED,
    } state;
    struct node *tree, *threshold;
    struct formula *next; /* after all that it needs */
    bool is_shown;
};

struct formulas {
    struct formula *list;
    size_t count;
    const char *list_title; /* of the vendor's, or NULL */
};

/* In scratch memory. Each definition is NAME=EXPRESSION. */
bool formulas_gather(struct formulas *all, const struct pmu_caps *caps,
                     const struct word_list *definitions, bool with_stand_ins,
                     struct problem *problem);

/* In any letter case, or NULL. */
struct formula *formulas_find(const struct formulas *all, const char *name);

/* Whether it is one level below `parent` in the top-down tree; for NULL, at the top. */
bool formula_is_child(const struct formula *formula, const struct formula *parent);

#endif
