/* Turning the events of `record` into passes. */
#ifndef KERNEL_SAMPLE_PLANNING_H
#define KERNEL_SAMPLE_PLANNING_H

#include "kernel/measure/context.h"
#include "kernel/sample/sample.h"

/* Before planning: fits each CPU's precise events to its PEBS or IBS, and finds its branch records.
 * Errors are reported. */
enum status planning_adapt_events(struct context *lead, const struct sample_options *options);

/* Gives a plan its passes. Errors are reported. */
enum status planning_make_passes(struct plan *plan, const struct pmu_caps *caps);

#endif
