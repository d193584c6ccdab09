/* perf's language of expressions (tools/perf/util/expr.y), as trees in scratch memory. */
#ifndef KERNEL_METRIC_EXPRESSION_H
#define KERNEL_METRIC_EXPRESSION_H

#include "lib/problem.h"

#define MAX_EXPRESSION_DEPTH 128
#define NOT_A_NUMBER         __builtin_nan("")

enum node_kind {
    NODE_NUMBER,
    NODE_NAME,      /* of an event or a metric */
    NODE_LITERAL,   /* the name starts with # */
    NODE_HAS_EVENT, /* of the name */
    NODE_EVENT,     /* these two are what a name is resolved to */
    NODE_FORMULA,
    NODE_IF, /* the value, the condition, and the other value */
    NODE_MIN,
    NODE_MAX,
    NODE_RATIO,
    NODE_OPERATOR,
};

struct node {
    enum node_kind kind;
    char operator;
    unsigned depth;
    struct node *operands[3];
    double number;
    const char *name; /* with / for @, and without backslashes */
    size_t index;     /* of the event or the formula */
};

/* NULL with a problem. */
struct node *expression_parse(const char *text, struct problem *problem);

/* Digits with an optional fraction and exponent. Returns where they end, or NULL. */
const char *scan_real(const char *text, double *number);

/* Gives the value of a leaf that is no number. */
typedef double leaf_reader(void *context, const struct node *leaf);

/* NaN after a division by 0. */
double expression_value(const struct node *node, leaf_reader *read, void *context);

#endif
