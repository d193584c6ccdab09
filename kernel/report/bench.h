#ifndef KERNEL_REPORT_BENCH_H
#define KERNEL_REPORT_BENCH_H

#include "kernel/bench/run.h"
#include "kernel/report/table.h"

/* The records, and nanoBench's `NAME: 2.00` lines. Whatever qualifies a figure is a note, so that
 * scripts find nothing else in the text. Unless `table` is NULL, the text is a row of that. */
void report_bench(const struct bench_result *result, struct table *table);

#endif
