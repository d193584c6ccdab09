/* Counting a workload on the calling CPU, less the overhead of the window. */
#ifndef KERNEL_MEASURE_MEASURE_H
#define KERNEL_MEASURE_MEASURE_H

#include "kernel/measure/result.h"
#include "kernel/measure/window.h"
#include "kernel/workload/workload.h"

/* Whether memory can hold the readings of `cpus` measurements of this plan. */
bool measure_has_room(const struct plan *plan, uint64_t repeats, unsigned cpus);

/* The plan has its passes, and `result` starts out zeroed. Errors are reported. */
enum status measure(struct window *window, const struct plan *plan, struct workload *workload,
                    uint64_t warm_ups, uint64_t repeats, struct measurement *result);

#endif
