/* Taking samples of one event on the calling CPU, into a buffer. */
#ifndef KERNEL_SAMPLE_SAMPLING_H
#define KERNEL_SAMPLE_SAMPLING_H

#include "kernel/measure/context.h"
#include "kernel/sample/sample.h"
#include "kernel/workload/workload.h"

/* What the hardware did in one run. */
struct sampling_figures {
    uint64_t period;    /* as the hardware had it last */
    uint64_t total;     /* the events that it saw */
    uint64_t overflows; /* those that were served; PEBS's records, or the ops that IBS tagged */
    uint64_t skipped;   /* periods that passed while an interrupt was on its way */
    uint64_t stray;     /* interrupts that none of those explains */
    bool missed;        /* the last overflow was never served */
};

struct sampling {
    struct pmu_sampler sampler; /* first: the handler then needs one base register */
    struct sample *next, *last; /* `last` is the highest place where one still fits */
    uint32_t lvt;               /* the value of the APIC's entry, unmasked */
    const struct interrupt_frame *nmi_frame;
    struct running_code running;

    /* Of the latest run. */
    const struct sample_source *source;
    struct pmu_pebs pebs;
    struct pmu_ibs ibs;
    _Atomic bool is_off; /* outside the run or the functions, or by the workload's wish */
    _Atomic bool is_draining;
    uint64_t lost, random;
    uint64_t start_tsc, drain_tsc, stop_tsc;
    struct sampling_figures figures;
    enum pmu_result result;
    struct noise noise;

    /* The caller's. */
    struct sample_options options;
    struct context *context;
    const struct workload *workload;
    const struct pmu_event *event;
    const struct pmu_pass *pass;   /* of that event alone */
    uint64_t first_period, period; /* as the counter is loaded */
    uint64_t trial_samples;        /* unless 0, sampling ends after about so many */
};

#define SAMPLING_SMALLEST_BUFFER (4 * KIB)

/* That, or more if one sample can be large. */
uint64_t sampling_smallest_buffer(const struct sample_options *options);

/* A workload_meter: samples one call into an emptied buffer. After true, see `result`. */
bool sampling_run(void *sampling, struct call *call);

static inline enum pmu_facility facility_for(const struct context *context,
                                             const struct pmu_event *event)
{
    return event->precision ? context->precise.facility : PMU_NO_FACILITY;
}

static inline enum pmu_facility sampling_facility(const struct sampling *sampling)
{
    return facility_for(sampling->context, sampling->event);
}

/* Whether a sample is more than an address and a time, or must be looked at as it is taken. */
static inline bool sampling_needs_registers(const struct sampling *sampling)
{
    return sampling->options.call_graph || sampling->options.branch_kinds ||
           workload_has_regions(sampling->workload);
}

static inline bool sampling_interrupts_for_each(const struct sampling *sampling)
{
    return sampling_facility(sampling) != PMU_PEBS || sampling_needs_registers(sampling);
}

/* The nearest period that the hardware allows for an event. */
uint64_t sampling_clamp_period(const struct context *context, const struct pmu_event *event,
                               uint64_t period);

#endif
