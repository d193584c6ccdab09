/*
 * Counting regions, in runs of their own, so that the probes are never in the whole run's counts.
 * What a marker and a breakpoint cost is measured first, and taken out for each one in a region.
 */
#ifndef KERNEL_MEASURE_REGION_COUNTS_H
#define KERNEL_MEASURE_REGION_COUNTS_H

#include "kernel/measure/context.h"
#include "kernel/measure/result.h"
#include "kernel/workload/workload.h"

/* For measure(): gives each of `results` its regions. */
enum status region_counts_measure(struct context *lead, struct workload *workload,
                                  uint64_t warm_ups, uint64_t repeats, struct measurement *results);

/* For a run that only follows the functions: gives each thread a tally that reads no counter. It
 * follows region_counts_measure(). */
void region_counts_follow(struct context *lead, const struct workload *workload);

#endif
