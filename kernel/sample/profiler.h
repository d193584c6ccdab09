/* Profiling a workload on the calling CPU: the warm-up, the choice of periods, and each pass. */
#ifndef KERNEL_SAMPLE_PROFILER_H
#define KERNEL_SAMPLE_PROFILER_H

#include "kernel/sample/profile.h"

/* Gives an array of a profile for each event of the context's plan. Errors are reported. */
enum status profiler_run(struct context *context, struct workload *workload, uint64_t warm_ups,
                         const struct sample_options *options, struct profile **profiles);

#endif
