/* The rows of `list`. */
#ifndef KERNEL_REPORT_LIST_H
#define KERNEL_REPORT_LIST_H

#include "kernel/measure/tables.h"
#include "kernel/workload/builtin/builtin.h"
#include "pmu/events/events.h"

void report_list_heading(const char *heading);
void report_listed_event(const struct pmu_named_event *named);
void report_listed_metric(const struct listed_metric *metric, const char *unit);
void report_listed_workload(const struct builtin *builtin);

#endif
