/* The three things that make samples: a counter's overflow, PEBS and IBS. */
#ifndef KERNEL_SAMPLE_SOURCE_H
#define KERNEL_SAMPLE_SOURCE_H

#include "arch/apic.h"
#include "kernel/sample/capture.h"

struct sample_source {
    /* It may lower `last`, to have some of the buffer. */
    enum pmu_result (*arm)(struct sampling *sampling);
    void (*start)(struct sampling *sampling);
    void (*stop)(struct sampling *sampling);
    /* After the run: takes any samples that the hardware still holds, and sets the figures. */
    void (*finish)(struct sampling *sampling);
    void (*set_running)(struct sampling *sampling, bool on);
    void (*set_period)(struct sampling *sampling, uint64_t period);
    /* Pauses, and calls sampling_take() for each sample. False: the interrupt is not its own. */
    bool (*serve)(struct sampling *sampling, const struct interruption *at);
    /* Unless NULL: takes the samples that the hardware holds, while it is paused. */
    void (*drain)(struct sampling *sampling);
};

extern const struct sample_source overflow_source, pebs_source, ibs_source;

/* `at` is NULL for a sample that has no registers to go with it. */
void sampling_take(struct sampling *sampling, const struct pmu_precise_sample *taken,
                   const struct interruption *at);

/* For one that found the buffer full. */
void sampling_lose(struct sampling *sampling);

/* Whether a sample is only an address and a time, and the counter may run while it is taken. */
bool overflow_is_flat(const struct sampling *sampling);

/* The handler for such samples. */
bool overflow_take_flat(void *sampling, const struct interrupt_frame *frame, uint64_t rbp);

/* The sampler's switch, which PEBS uses too. */
void overflow_set_running(struct sampling *sampling, bool on);

enum apic_register ibs_lvt_register(const struct sampling *sampling);

/* Unguarded accesses, for the library's inline functions. Their context is the sampling. */

static inline uint64_t raw_read_msr(void *unused, uint32_t msr)
{
    (void)unused;
    return rdmsr(msr);
}

/* GCC would keep a constant that comes twice in a register, which a handler must then save. */
static inline void raw_write_msr(void *unused, uint32_t msr, uint64_t value)
{
    (void)unused;
    if (__builtin_constant_p(msr))
        __asm__ volatile("mov %1, %0" : "=c"(msr) : "ir"(msr));
    wrmsr(msr, value);
}

static inline void unmask_pmi(void *sampling)
{
    apic_write(APIC_LVT_PERFORMANCE, ((const struct sampling *)sampling)->lvt);
}

static const struct pmu_raw_access raw_access = {raw_read_msr, raw_write_msr, unmask_pmi};

#endif
