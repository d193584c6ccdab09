/* The results of `compare`: records, and rows of a table, of CSV or of JSON. */
#ifndef KERNEL_REPORT_COMPARISON_H
#define KERNEL_REPORT_COMPARISON_H

#include "kernel/measure/comparison.h"
#include "kernel/report/stat.h"

struct compare_result {
    struct stat_result layout; /* only its options are filled in */
    struct contender *contenders;
    size_t count;
    struct confidence confidence;
};

void report_comparison(const struct compare_result *result, struct table *table);

#endif
