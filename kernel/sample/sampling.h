/* Taking samples on the calling CPU: the PMI handler, and the buffer that it fills. */
#ifndef KERNEL_SAMPLE_SAMPLING_H
#define KERNEL_SAMPLE_SAMPLING_H

#include "kernel/machine/symbols.h"
#include "kernel/measure/plan.h"
#include "kernel/workload/thread.h"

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

struct sampling {
    struct pmu_sampler sampler; /* first: the handler then needs one base register */
    struct sample *next, *last; /* `last` is the highest place where one still fits */
    uint64_t lost[PMU_MAX_COUNTERS];
    bool trial;
    enum pmu_result result; /* of the latest run */

    /* The caller's. */
    uint64_t period, hertz;
    struct sample *buffer;
    uint64_t buffer_size;
    bool by_vector; /* rather than by NMI */
    bool chains;
    const struct object *workload;
    uint64_t stack_bottom, stack_top;
    struct pmu *pmu;
    const struct plan *plan;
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
bool sampling_run(void *sampling, struct foreign_call *call);

#endif
