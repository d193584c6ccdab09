/* Samples from the interrupt of a counter that has overflowed. */
#include "kernel/sample/source.h"

static unsigned slot_of(const struct sampling *sampling)
{
    return pmu_first_slot(sampling->pass->slots);
}

/* False for an interrupt that is not an overflow at all. */
static __attribute__((noinline)) bool reload_in_general(struct sampling *sampling)
{
    uint32_t slots = pmu_overflow_inline(&sampling->sampler, &raw_access, sampling);

    return slots != PMU_PMI_NOT_OURS && slots != PMU_PMI_LATE;
}

static inline __attribute__((always_inline)) bool reload(struct sampling *sampling)
{
    return pmu_overflow_fast_path(&sampling->sampler, &raw_access, sampling) ||
           reload_in_general(sampling);
}

static inline __attribute__((always_inline)) void store_flat(struct sampling *sampling,
                                                             const struct interrupt_frame *frame)
{
    struct sample *sample = sampling->next;

    __asm__ volatile("rdtsc" : "=a"(sample->tsc_low), "=d"(sample->tsc_high));
    sample->address[ADDRESS_SAMPLED] = frame->rip | sampling->running.tag;
    sampling->next = (struct sample *)&sample->address[1];
}

bool overflow_take_flat(void *state, const struct interrupt_frame *frame, uint64_t rbp)
{
    struct sampling *sampling = state;

    (void)rbp;
    if (!reload(sampling))
        return false;
    if (sampling->next > sampling->last)
        sampling_lose(sampling);
    else
        store_flat(sampling, frame);
    if (sampling->options.by_vector)
        apic_write(APIC_EOI, 0);
    return true;
}

/* KVM in Linux 5.10 takes up a reloaded counter's period only when that counter is restarted, which
 * without a global control register nothing but a pause does (amd_pmu_set_msr()). */
bool overflow_is_flat(const struct sampling *sampling)
{
    const struct pmu_caps *caps = &sampling->context->pmu.caps;

    return sampling->source == &overflow_source && !sampling_needs_registers(sampling) &&
           !sampling->options.with_data && !sampling->workload->switches_meter &&
           (!caps->hypervisor || caps->features & PMU_HAS_GLOBAL_CONTROL);
}

static inline void unmask_in_page(void *unused)
{
    (void)unused;
    apic_page[APIC_LVT_PERFORMANCE / 4] = APIC_DELIVER_NMI;
}

static inline void unmask_by_msr(void *unused)
{
    (void)unused;
    wrmsr(X2APIC_MSR(APIC_LVT_PERFORMANCE), APIC_DELIVER_NMI);
}

/* The usual case of overflow_take_flat(), compiled for one order of accesses and one mode of the
 * APIC. It then has no choice to make and no function to call, and saves only what it uses. */
#define LEAN_HANDLER(name, order, unmask)                                                          \
    static LEAN bool name(void *state)                                                             \
    {                                                                                              \
        static const struct pmu_raw_access raw = {raw_read_msr, raw_write_msr, unmask};            \
        struct sampling *sampling = state;                                                         \
                                                                                                   \
        if (sampling->next > sampling->last ||                                                     \
            !pmu_overflow_fast_path_in(&sampling->sampler, order, &raw, NULL))                     \
            return false;                                                                          \
        store_flat(sampling, sampling->nmi_frame);                                                 \
        __asm__ volatile("" : : "D"(state)); /* so that it stays in its register */                \
        return true;                                                                               \
    }

#define LEAN_HANDLERS(name, order)                                                                 \
    LEAN_HANDLER(name##_xapic, order, unmask_in_page)                                              \
    LEAN_HANDLER(name##_x2apic, order, unmask_by_msr)

LEAN_HANDLERS(take_intel_early, PMU_PMI_INTEL_EARLY)
LEAN_HANDLERS(take_intel_mid, PMU_PMI_INTEL_MID)
LEAN_HANDLERS(take_intel_late, PMU_PMI_INTEL_LATE)
LEAN_HANDLERS(take_amd_v2, PMU_PMI_AMD_V2)
LEAN_HANDLERS(take_top_bit, PMU_PMI_TOP_BIT)

/* NULL if there is none for this run. */
static lean_handler *lean_handler_for(const struct sampling *sampling)
{
    static lean_handler *const handlers[][2] = {
        [PMU_PMI_INTEL_EARLY] = {take_intel_early_xapic, take_intel_early_x2apic},
        [PMU_PMI_INTEL_MID] = {take_intel_mid_xapic, take_intel_mid_x2apic},
        [PMU_PMI_INTEL_LATE] = {take_intel_late_xapic, take_intel_late_x2apic},
        [PMU_PMI_AMD_V2] = {take_amd_v2_xapic, take_amd_v2_x2apic},
        [PMU_PMI_TOP_BIT] = {take_top_bit_xapic, take_top_bit_x2apic},
    };
    const struct pmu_sampler *sampler = &sampling->sampler;

    if (!overflow_is_flat(sampling) || sampling->options.by_vector || !sampler->fast_counter ||
        sampler->order >= COUNT_OF(handlers))
        return NULL;
    return handlers[sampler->order][!apic_page];
}

static void set_period(struct sampling *sampling, uint64_t period)
{
    pmu_sampler_set_period(&sampling->sampler, slot_of(sampling), period);
}

static enum pmu_result arm(struct sampling *sampling)
{
    enum pmu_result result =
        pmu_sampler_arm(&sampling->sampler, &sampling->context->pmu, sampling->pass,
                        sampling->event, &sampling->first_period);

    set_period(sampling, sampling->period);
    return result;
}

static void start(struct sampling *sampling)
{
    sampling->nmi_frame = traps_nmi_frame();
    traps_set_lean_nmi_handler(lean_handler_for(sampling));
    pmu_sampler_start(&sampling->sampler);
}

static void stop(struct sampling *sampling)
{
    traps_set_lean_nmi_handler(NULL);
    pmu_sampler_stop(&sampling->sampler);
}

static void finish(struct sampling *sampling)
{
    const struct pmu_sampler *sampler = &sampling->sampler;
    const struct pmu_sampled_counter *counter = &sampler->counter[slot_of(sampling)];

    sampling->figures = (struct sampling_figures){
        .period = counter->period,
        .total = counter->total,
        .overflows = counter->overflows,
        .skipped = counter->skipped,
        .stray = sampler->late + sampler->not_ours,
        .missed = sampler->missed,
    };
}

void overflow_set_running(struct sampling *sampling, bool on)
{
    if (on)
        pmu_sampler_resume(&sampling->sampler, &raw_access, sampling);
    else
        pmu_sampler_pause(&sampling->sampler, &raw_access, sampling);
}

static bool serve(struct sampling *sampling, const struct interruption *at)
{
    if (!reload(sampling))
        return false;
    pmu_sampler_pause(&sampling->sampler, &raw_access, sampling);
    sampling_take(sampling, &(struct pmu_precise_sample){at->frame->rip, .tsc = rdtsc()}, at);
    return true;
}

const struct sample_source overflow_source = {
    .arm = arm,
    .start = start,
    .stop = stop,
    .finish = finish,
    .set_running = overflow_set_running,
    .set_period = set_period,
    .serve = serve,
};
