/* The results of `record`: the samples for the host, and the hottest functions for people. */
#ifndef KERNEL_REPORT_PROFILE_H
#define KERNEL_REPORT_PROFILE_H

#include "kernel/log/status.h"
#include "kernel/sample/hotspots.h"

struct record_result {
    const struct object *workload;
    struct profile *profiles[MAX_CPUS]; /* of each CPU that sampled, by event */
    size_t cpus, events;
    bool per_cpu;
};

enum status report_profiles(const struct record_result *result);

/* The parts of that for programs. `seen` holds the functions of every profile. */
void report_object_records(const struct hotspots *seen);
void report_profile_records(const struct profile *profile);
void report_unsampled_record(const struct profile *profile);

#endif
