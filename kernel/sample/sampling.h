/* Taking samples of one event on the calling CPU: the PMI handler, and the buffer that it fills. */
#ifndef KERNEL_SAMPLE_SAMPLING_H
#define KERNEL_SAMPLE_SAMPLING_H

#include "kernel/measure/context.h"
#include "kernel/workload/workload.h"

#define SAMPLE_TSC_BITS 56

/* In the buffer, one after the other. */
struct sample {
    union {
        struct {
            uint32_t tsc_low, tsc_high; /* as RDTSC gives them */
        };
        struct {
            uint64_t tsc : SAMPLE_TSC_BITS;
            uint64_t depth : 8; /* only with chains */
        };
    };
    /* The sampled one. With chains, then the word at RSP (or 0), and the frames' return addresses.
     */
    uint64_t address[];
};

#define SAMPLE_SIZE(depth) (sizeof(struct sample) + (depth) * sizeof(uint64_t))

struct sample_options {
    uint64_t period, hertz; /* either or both are 0 */
    bool chains;
    bool by_vector;          /* rather than by NMI */
    struct sample **buffers; /* for each of a team */
    struct sample *buffer;   /* this CPU's */
    uint64_t buffer_size;
};

static inline size_t sample_depth(const struct sample *sample, const struct sample_options *options)
{
    return options->chains ? sample->depth : 1;
}

static inline struct sample *sample_after(const struct sample *sample,
                                          const struct sample_options *options)
{
    return (struct sample *)&sample->address[sample_depth(sample, options)];
}

struct sampling {
    struct pmu_sampler sampler; /* first: the handler then needs one base register */
    struct sample *next, *last; /* `last` is the highest place where one still fits */
    uint32_t lvt;               /* the APIC's performance entry, unmasked */

    /* Of the latest run. */
    _Atomic bool is_off; /* outside the functions, or by the workload's wish */
    uint64_t lost, random;
    uint64_t start_tsc, stop_tsc;
    enum pmu_result result;
    struct noise noise;

    /* The caller's. */
    struct sample_options options;
    struct context *context;
    const uint64_t *address_tag; /* the thread's */
    struct memory_range stack;
    bool stack_is_paged;
    bool is_switched; /* off and on during a run */
    const struct pmu_event *event;
    const struct pmu_pass *pass;   /* of that event alone */
    uint64_t first_period, period; /* as the counter is loaded */
    uint64_t trial_samples;        /* unless 0, sampling ends after about so many */
};

#define SAMPLING_SMALLEST_BUFFER (4 * KIB)

/* A workload_meter: samples one call into an emptied buffer. After true, see `result`. */
bool sampling_run(void *sampling, struct call *call);

/* The library's figures for the latest run. */
static inline const struct pmu_sampled_counter *sampling_counter(const struct sampling *sampling)
{
    return &sampling->sampler.counter[pmu_first_slot(sampling->pass->slots)];
}

#endif
