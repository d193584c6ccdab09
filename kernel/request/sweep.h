/*
 * The points of a command's --sweep NAME=LIST options: each combination of their values.
 * scripts/bareperf_host/options/sweep.py reads them too, to prepare the files that they name.
 */
#ifndef KERNEL_REQUEST_SWEEP_H
#define KERNEL_REQUEST_SWEEP_H

#include "kernel/log/benchmark.h"
#include "kernel/request/usage.h"
#include "lib/problem.h"

struct sweep {
    uint64_t points; /* 1 if there is no option */
    const char *lists[MAX_PARAMETERS];
    uint64_t lengths[MAX_PARAMETERS];
    struct parameters parameters; /* the values are those of the latest sweep_go_to() */
};

bool sweep_parse(struct sweep *sweep, const struct word_list *options, struct problem *problem);

/* The last parameter changes fastest. */
void sweep_go_to(struct sweep *sweep, uint64_t point);

/* Whether `word` has the {NAME} of this parameter. */
bool sweep_is_used_in(const struct parameter *parameter, const char *word);

/* Writes `word` with a value in place of each {NAME}, unless `out` is NULL. Returns the size of
 * that, with its NUL. */
size_t sweep_substitute(const struct parameters *parameters, const char *word, char *out);

#endif
