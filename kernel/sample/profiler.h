/* Profiling a workload on a team of CPUs: the warm-up, the choice of periods, and each pass. */
#ifndef KERNEL_SAMPLE_PROFILER_H
#define KERNEL_SAMPLE_PROFILER_H

#include "kernel/sample/profile.h"

/* Gives, for each CPU of the team, an array of a profile for each event. Errors are reported. */
enum status profiler_run(struct context *lead, struct workload *workload, uint64_t warm_ups,
                         const struct sample_options *options, struct profile **profiles);

#endif
