/*
 * The PMI entry. It serves every sampling counter that has overflowed, in the order that the CPU
 * needs, and leaves counting ones alone. Each reload is short by the skid, so the rate does not
 * drift. It sends no EOI. One overflow takes 7 register accesses with a global control register,
 * the unmask included, and 3 without.
 *
 * Both forms return the slots that overflowed (take one sample for each), or one of these.
 */
#ifndef PMU_OVERFLOW_H
#define PMU_OVERFLOW_H

#include "registers.h"
#include "sample.h"

#define PMU_PMI_FOREIGN UINT32_C(0)         /* not ours */
#define PMU_PMI_LATE    (UINT32_C(1) << 31) /* ours, but already served or after the stop */

/* The form that goes through the table of operations. */
uint32_t pmu_overflow(struct pmu_sampler *sampler);

/* Unguarded accesses. Point a `static const` one at `static inline` functions: no call is left. */
struct pmu_raw_access {
    uint64_t (*read_msr)(void *context, uint32_t msr);
    void (*write_msr)(void *context, uint32_t msr, uint64_t value);
    void (*unmask_pmi)(void *context);
};

/* The form that is compiled into the embedder's handler. `context` goes to the accesses. */
PMU_INLINE uint32_t pmu_overflow_inline(struct pmu_sampler *sampler,
                                        const struct pmu_raw_access *raw, void *context);

/*
 * A shortcut to try first, with no call and no loop, so that the handler has few registers to
 * save. It serves the usual case: the pass has one sampling counter, which has overflowed a short
 * while ago. True means that all is done, and the slot is the one in sampler->armed; that takes 6
 * accesses, or 3 without global control. After false, go on to one of the two forms above: nothing
 * has been consumed, but the counters may have been stopped.
 */
PMU_INLINE bool pmu_overflow_quickly(struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                                     void *context);

/* The rest of this file is the implementation. */

#define PMU_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* The rare cases, out of line: a long skid or an awkward counter, and no overflow at all. */
__attribute__((cold)) void
pmu_overflow_reload_slowly(struct pmu *pmu, struct pmu_sampled_counter *counter, uint64_t skid);
__attribute__((cold)) uint32_t pmu_overflow_explain(struct pmu_sampler *sampler);

/* A sampling counter is loaded with a negative count, and has overflowed once it is not. */
PMU_INLINE bool pmu_is_negative(const struct pmu_sampled_counter *counter, uint64_t reading)
{
    return (reading & counter->mask) > counter->mask >> 1;
}

/* For a skid below counter->quick_skid. */
PMU_INLINE void pmu_overflow_reload_plainly(struct pmu_sampled_counter *counter, uint32_t msr,
                                            uint64_t skid, const struct pmu_raw_access *raw,
                                            void *context)
{
    uint64_t period = counter->period;

    counter->total += period;
    counter->overflows++;
    raw->write_msr(context, msr, (skid - period) & counter->mask);
}

/* Reloads those of `slots` that have overflowed, and returns them. */
PMU_INLINE uint32_t pmu_overflow_reload(struct pmu_sampler *sampler, uint32_t slots,
                                        const struct pmu_raw_access *raw, void *context)
{
    PMU_FOR_EACH_SLOT (slot, slots) {
        struct pmu_sampled_counter *counter = &sampler->counter[slot];
        __asm__("" : "+r"(counter)); /* or GCC works the address out twice */
        uint32_t msr = counter->msr;
        uint64_t skid = raw->read_msr(context, msr);

        if (PMU_LIKELY(skid < counter->quick_skid)) {
            pmu_overflow_reload_plainly(counter, msr, skid, raw, context);
        } else if (pmu_is_negative(counter, skid)) {
            /* Still negative. Fixed counter 2's status bit can come back once after a reload. */
            slots &= ~PMU_SLOT_BIT(slot);
        } else {
            pmu_overflow_reload_slowly(sampler->pmu, counter, skid & counter->mask);
        }
    }
    return slots;
}

/* The status is read once: with the counters stopped and no PEBS, no bit can join it. */
PMU_INLINE uint32_t pmu_overflow_intel(struct pmu_sampler *sampler, enum pmu_pmi_order order,
                                       const struct pmu_raw_access *raw, void *context)
{
    if (order == PMU_PMI_INTEL_EARLY || order == PMU_PMI_ZXC)
        raw->unmask_pmi(context);
    if (order != PMU_PMI_ZXC)
        raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->idle_control);
    uint64_t status = raw->read_msr(context, PMU_MSR_PERF_GLOBAL_STATUS) & sampler->status_bits;
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_OVF_CTRL, status);
    if (order == PMU_PMI_ZXC)
        raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->idle_control);

    /* ZXC ran on after its status was read, so there every sampling counter is looked at. */
    uint32_t slots = sampler->armed;
    if (order != PMU_PMI_ZXC)
        slots &= pmu_global_slots(status);
    slots = pmu_overflow_reload(sampler, slots, raw, context);

    if (order == PMU_PMI_INTEL_MID)
        raw->unmask_pmi(context);
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->run_control);
    if (order == PMU_PMI_INTEL_LATE)
        raw->unmask_pmi(context);
    return slots;
}

/* AMD never masks the LVT entry, but a hypervisor might. */
PMU_INLINE uint32_t pmu_overflow_amd_v2(struct pmu_sampler *sampler,
                                        const struct pmu_raw_access *raw, void *context)
{
    raw->write_msr(context, PMU_MSR_AMD_GLOBAL_CTL, sampler->idle_control);
    uint64_t status = raw->read_msr(context, PMU_MSR_AMD_GLOBAL_STATUS) & sampler->status_bits;
    uint32_t slots = pmu_overflow_reload(sampler, (uint32_t)status & sampler->armed, raw, context);
    raw->write_msr(context, PMU_MSR_AMD_GLOBAL_STATUS_CLR, status);
    raw->unmask_pmi(context);
    raw->write_msr(context, PMU_MSR_AMD_GLOBAL_CTL, sampler->run_control);
    return slots;
}

/* `specialise` gives the common orders a copy each, with no test of the order left in it. */
PMU_INLINE uint32_t pmu_overflow_serve(struct pmu_sampler *sampler, bool specialise,
                                       const struct pmu_raw_access *raw, void *context)
{
    enum pmu_pmi_order order = sampler->order;
    uint32_t slots = 0;

    if (specialise && order == PMU_PMI_INTEL_LATE) {
        slots = pmu_overflow_intel(sampler, PMU_PMI_INTEL_LATE, raw, context);
    } else if (specialise && order == PMU_PMI_INTEL_MID) {
        slots = pmu_overflow_intel(sampler, PMU_PMI_INTEL_MID, raw, context);
    } else if (specialise && order == PMU_PMI_INTEL_EARLY) {
        slots = pmu_overflow_intel(sampler, PMU_PMI_INTEL_EARLY, raw, context);
    } else if (order == PMU_PMI_AMD_V2) {
        slots = pmu_overflow_amd_v2(sampler, raw, context);
    } else if (order == PMU_PMI_TOP_BIT) {
        /* The counters keep running, so unmask first: a masked overflow would be lost. */
        raw->unmask_pmi(context);
        slots = pmu_overflow_reload(sampler, sampler->armed, raw, context);
    } else if (order != PMU_PMI_IDLE) {
        slots = pmu_overflow_intel(sampler, order, raw, context);
    }
    if (!PMU_LIKELY(slots))
        return pmu_overflow_explain(sampler);
    sampler->interrupts++;
    return slots;
}

PMU_INLINE uint32_t pmu_overflow_inline(struct pmu_sampler *sampler,
                                        const struct pmu_raw_access *raw, void *context)
{
    return pmu_overflow_serve(sampler, true, raw, context);
}

/* The counter's own value shows the overflow, so the status is cleared without being read. */
PMU_INLINE bool pmu_overflow_lone(struct pmu_sampler *sampler, enum pmu_pmi_order order,
                                  const struct pmu_raw_access *raw, void *context)
{
    struct pmu_sampled_counter *counter = sampler->lone;
    bool amd = order == PMU_PMI_AMD_V2;
    bool global = order != PMU_PMI_TOP_BIT;
    uint32_t control = amd ? PMU_MSR_AMD_GLOBAL_CTL : PMU_MSR_PERF_GLOBAL_CTRL;

    if (!global || order == PMU_PMI_INTEL_EARLY)
        raw->unmask_pmi(context);
    if (global)
        raw->write_msr(context, control, sampler->idle_control);
    uint32_t msr = counter->msr;
    uint64_t skid = raw->read_msr(context, msr);
    if (!PMU_LIKELY(skid < counter->quick_skid))
        return false;
    pmu_overflow_reload_plainly(counter, msr, skid, raw, context);
    if (global)
        raw->write_msr(context, amd ? PMU_MSR_AMD_GLOBAL_STATUS_CLR : PMU_MSR_PERF_GLOBAL_OVF_CTRL,
                       sampler->lone_status);
    if (amd || order == PMU_PMI_INTEL_MID)
        raw->unmask_pmi(context);
    if (global)
        raw->write_msr(context, control, sampler->run_control);
    if (order == PMU_PMI_INTEL_LATE)
        raw->unmask_pmi(context);
    sampler->interrupts++;
    return true;
}

PMU_INLINE bool pmu_overflow_quickly(struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                                     void *context)
{
    enum pmu_pmi_order order = sampler->order;

    if (!PMU_LIKELY(sampler->lone))
        return false;
    if (order == PMU_PMI_INTEL_LATE)
        return pmu_overflow_lone(sampler, PMU_PMI_INTEL_LATE, raw, context);
    if (order == PMU_PMI_INTEL_MID)
        return pmu_overflow_lone(sampler, PMU_PMI_INTEL_MID, raw, context);
    if (order == PMU_PMI_INTEL_EARLY)
        return pmu_overflow_lone(sampler, PMU_PMI_INTEL_EARLY, raw, context);
    if (order == PMU_PMI_AMD_V2)
        return pmu_overflow_lone(sampler, PMU_PMI_AMD_V2, raw, context);
    return order == PMU_PMI_TOP_BIT && pmu_overflow_lone(sampler, PMU_PMI_TOP_BIT, raw, context);
}

#endif
