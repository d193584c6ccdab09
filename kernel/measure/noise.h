/* What else the CPU was doing while it measured, as far as it can tell. */
#ifndef KERNEL_MEASURE_NOISE_H
#define KERNEL_MEASURE_NOISE_H

#include "kernel/measure/conditions.h"
#include "kernel/measure/tampering.h"
#include "kernel/workload/thread.h"

enum sibling {
    SIBLING_NONE,
    SIBLING_PARKED,
    SIBLING_RUNNING, /* in the same team */
    SIBLING_UNKNOWN, /* not started by us, or hidden by a hypervisor */
};

/* What happened in one run. */
struct disturbance {
    bool smi;
    bool interrupt; /* an NMI or another interrupt, whose handler is the image's */
    struct tampering tampering;
};

/* Starts out zeroed, and adds up over runs. */
struct noise {
    bool has_smi_count;
    bool smm_excluded; /* the counters stop in System Management Mode */
    uint64_t smis, interrupts;
    uint64_t runs;           /* those that were kept */
    uint64_t disturbed_runs; /* by either of the two, whether kept or not */
    uint64_t repeated_runs;  /* those of them that were dropped and made again */
    bool is_the_teams;       /* those two count what disturbed any CPU */
    uint64_t aperf, mperf;   /* 0 where the CPU has none */
    enum sibling sibling;
    struct conditions conditions;
    struct disturbance latest;

    struct pmu_noise before;
    uint64_t interrupts_before;
};

/* Call these on either side of a run, outside the programming and reading of the counters. */
void noise_begin_run(struct noise *noise, const struct pmu *pmu, const struct thread *thread);
void noise_end_run(struct noise *noise, const struct pmu *pmu);

#endif
