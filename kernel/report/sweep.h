/* What a command with several benchmarks says about them as a whole. */
#ifndef KERNEL_REPORT_SWEEP_H
#define KERNEL_REPORT_SWEEP_H

#include "kernel/log/status.h"
#include "kernel/report/table.h"
#include "kernel/request/sweep.h"

/* These come first, and give `table` its heading. The first takes the benchmark's name. */
void report_sweep(const struct sweep *sweep, struct table *table);
void report_sweep_of_comparisons(const struct sweep *sweep, const struct word_list *names,
                                 struct table *table);

/* How the current benchmark ended. */
void report_outcome(enum status status);

#endif
