/* Counting a workload on a team of CPUs, less the overhead of the window. */
#ifndef KERNEL_MEASURE_MEASURE_H
#define KERNEL_MEASURE_MEASURE_H

#include "kernel/measure/context.h"
#include "kernel/measure/rehearsal.h"
#include "kernel/measure/result.h"
#include "kernel/measure/window.h"
#include "kernel/workload/workload.h"

/* Whether memory can hold the readings of `cpus` measurements of this plan. */
bool measure_has_room(const struct plan *plan, uint64_t repeats, unsigned cpus);

/* On the lead's CPU, for its whole team. Each plan has its passes, and `results` has a zeroed one
 * for each CPU, which are made a list. Errors are reported. */
enum status measure(struct context *lead, struct workload *workload, uint64_t warm_ups,
                    uint64_t repeats, struct measurement *results);

/* The same, for a plan whose one run has been made already. Its regions have theirs yet to come. */
enum status measure_rehearsed(struct context *lead, struct workload *workload,
                              struct rehearsal *rehearsal, struct measurement *results);

#endif
