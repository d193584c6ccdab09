/* Taking samples on the calling CPU: the PMI handler, and the buffer that it fills. */
#ifndef KERNEL_SAMPLE_SAMPLING_H
#define KERNEL_SAMPLE_SAMPLING_H

#include "kernel/measure/context.h"
#include "kernel/workload/workload.h"

/* In the buffer, one after the other. */
struct sample {
    uint32_t slots; /* the counters that had overflowed */
    uint32_t depth;
    /* The sampled one. With chains, then the word at RSP (or 0), and the frames' return addresses.
     */
    uint64_t address[];
};

#define SAMPLE_SIZE(depth) (sizeof(struct sample) + (depth) * sizeof(uint64_t))

static inline struct sample *sample_after(const struct sample *sample)
{
    return (struct sample *)&sample->address[sample->depth];
}

struct sample_options {
    uint64_t period, hertz; /* either or both are 0 */
    bool chains;
    bool by_vector; /* rather than by NMI */
    struct sample *buffer;
    uint64_t buffer_size;
};

struct sampling {
    struct pmu_sampler sampler; /* first: the handler then needs one base register */
    struct sample *next, *last; /* `last` is the highest place where one still fits */
    uint32_t lvt;               /* the APIC's performance entry, unmasked */
    uint64_t lost[PMU_MAX_COUNTERS];
    bool trial;
    enum pmu_result result; /* of the latest run, like `noise` */
    struct noise noise;

    /* The caller's. */
    struct sample_options options;
    struct context *context;
    struct workload *workload;
    struct memory_range stack;
    const struct pmu_pass *pass;
    uint64_t *periods; /* by event */
};

#define SAMPLING_SMALLEST_BUFFER (4 * KIB)

/*
 * Doubles those periods of the pass that are so short that the handler's own events would leave
 * the workload no time, which a short trial shows on any machine.
 */
void sampling_throttle(struct sampling *sampling);

/* A workload_meter: samples one call into an emptied buffer. After true, see `result`. */
bool sampling_run(void *sampling, struct call *call);

#endif
