/* What else the CPU was doing while it measured, as far as it can tell. */
#ifndef KERNEL_MEASURE_NOISE_H
#define KERNEL_MEASURE_NOISE_H

#include "pmu/pmu.h"

enum sibling {
    SIBLING_NONE,
    SIBLING_PARKED,
    SIBLING_UNKNOWN, /* not started by us, or hidden by a hypervisor */
};

/* Starts out zeroed, and adds up over runs. */
struct noise {
    bool has_smi_count;
    bool smm_excluded; /* the counters stop in System Management Mode */
    uint64_t smis;
    uint64_t runs, disturbed_runs;
    uint64_t aperf, mperf; /* 0 where the CPU has none */
    enum sibling sibling;
    struct pmu_noise before;
};

/* Call these on either side of a run, outside the programming and reading of the counters. */
void noise_begin_run(struct noise *noise, const struct pmu *pmu);
void noise_end_run(struct noise *noise, const struct pmu *pmu);

#endif
