/* The metrics of `stat`: records, and rows in each of its layouts. */
#ifndef KERNEL_REPORT_METRICS_H
#define KERNEL_REPORT_METRICS_H

#include "kernel/metric/metrics.h"
#include "kernel/report/stat.h"

/* A measurement may be a region's, and `is_total` says that it is of several CPUs. */
void report_metric_records(const struct measurement *measurement, bool is_total);
void report_metric_rows(const struct stat_result *result, const struct measurement *measurement,
                        bool is_total);
void report_metric_cells(const struct measurement *measurement, struct table *table);

/* With at most nine decimals, and no zeros at their end. */
struct ratio_text billionths_text(__int128 billionths);

#endif
