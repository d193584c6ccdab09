/*
 * The handler of the performance monitoring interrupt (PMI). It reloads each sampling counter that
 * has overflowed, in the order of accesses that the CPU needs, and sends no EOI. Each reload is
 * short by the skid (the events since the overflow), so the rate does not drift. One overflow takes
 * 7 register accesses with a global control register, the unmask included, and 3 without. There, if
 * one of several counters samples ring 0, each is also stopped and started, for 2 more accesses.
 *
 * Both forms return the slots that overflowed (take one sample for each), or one of these. After an
 * overflow was served along with another, or stopped unserved, its own interrupt is awaited for
 * 2^28 ticks of the TSC. At most one is awaited for each slot that has sampled, and 8 for stops.
 */
#ifndef PMU_OVERFLOW_H
#define PMU_OVERFLOW_H

#include "registers.h"
#include "sample.h"

#define PMU_PMI_NOT_OURS 0u
#define PMU_PMI_LATE     0x80000000u /* ours, but already served or after the stop */

/* The form that goes through the table of operations. */
uint32_t pmu_overflow(struct pmu_sampler *sampler);

/* Unguarded accesses. Point a `static const` one at `static inline` functions: no call is left. */
struct pmu_raw_access {
    uint64_t (*read_msr)(void *context, uint32_t msr);
    void (*write_msr)(void *context, uint32_t msr, uint64_t value);
    void (*unmask_pmi)(void *context);
};

/* The form that is compiled into the embedder's handler. `context` goes to the accesses. */
uint32_t pmu_overflow_inline(struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                             void *context);

/*
 * Try this first: it has no call and no loop, so the handler has few registers to save. It serves
 * a pass whose only sampling counter has overflowed with a short skid, and skips the read of the
 * status register. True means that all is done, and the slot is the one in sampler->armed. After
 * false, call one of the forms above: nothing has been consumed, but the counters may be stopped.
 * It is always false where the counters must be stopped one by one.
 */
bool pmu_overflow_fast_path(struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                            void *context);

/*
 * The same for an embedder that has a handler for each order, in which `order` is a constant. It
 * must be the sampler's, and sampler->fast_counter set; so choose the handler after the last
 * pmu_sampler_set_period(), and take it away before pmu_sampler_stop().
 */
bool pmu_overflow_fast_path_in(struct pmu_sampler *sampler, enum pmu_pmi_order order,
                               const struct pmu_raw_access *raw, void *context);

/*
 * For a handler whose further work has no fixed cost, such as a walk of the stack: these stop the
 * counters after one of the forms above, and start them again, so that it counts towards no period.
 */
void pmu_sampler_pause(const struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                       void *context);
void pmu_sampler_resume(const struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                        void *context);

/* Other names for the same two things. */
bool pmu_overflow_quickly(struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                          void *context);
#define PMU_PMI_FOREIGN PMU_PMI_NOT_OURS

/*
 * The rest of this file is the implementation. `fast` is always a constant. The general path
 * returns the slots that it reloaded; the fast path returns 1, or 0 to leave the work undone.
 * The steps have no symbol, and may call no static function.
 */

#ifndef PMU_PMI_STEP
#define PMU_PMI_STEP PMU_EXTERN_INLINE
#endif

#define PMU_LIKELY(condition) __builtin_expect(!!(condition), 1)

__attribute__((cold)) void
pmu_pmi_reload_slow_path(struct pmu *pmu, struct pmu_sampled_counter *counter, uint64_t skid);
__attribute__((cold)) uint32_t pmu_pmi_without_overflow(struct pmu_sampler *sampler);
__attribute__((cold)) void pmu_pmi_update_wait(struct pmu_sampler *sampler, uint32_t slots);
void pmu_pmi_set_running(struct pmu_sampler *sampler, bool running);

/* A sampling counter is loaded with a negative count, and has overflowed once it is not. */
PMU_PMI_STEP bool pmu_is_negative(const struct pmu_sampled_counter *counter, uint64_t reading)
{
    return (reading & counter->mask) > counter->mask >> 1;
}

PMU_PMI_STEP bool pmu_pmi_reload_one(struct pmu_sampler *sampler,
                                     struct pmu_sampled_counter *counter, bool fast,
                                     const struct pmu_raw_access *raw, void *context)
{
    uint32_t msr = counter->msr;
    uint64_t skid = raw->read_msr(context, msr);

    if (PMU_LIKELY(skid < counter->short_skid)) {
        uint64_t period = counter->period;

        counter->total += period;
        counter->overflows++;
        raw->write_msr(context, msr, (skid - period) & counter->mask);
        return true;
    }
    /* A status bit is no proof of an overflow: fixed counter 2's can come back after a reload. */
    if (fast || pmu_is_negative(counter, skid))
        return false;
    pmu_pmi_reload_slow_path(sampler->pmu, counter, skid & counter->mask);
    return true;
}

/* Reloads those of `slots` that have overflowed. The fast path has only one counter to look at. */
PMU_PMI_STEP uint32_t pmu_pmi_reload(struct pmu_sampler *sampler, uint32_t slots, bool fast,
                                     const struct pmu_raw_access *raw, void *context)
{
    if (fast)
        return pmu_pmi_reload_one(sampler, sampler->fast_counter, true, raw, context);
    PMU_FOR_EACH_SLOT (slot, slots) {
        struct pmu_sampled_counter *counter = &sampler->counter[slot];
        __asm__("" : "+r"(counter)); /* Without this, GCC works the address out twice. */
        if (!pmu_pmi_reload_one(sampler, counter, false, raw, context))
            slots &= ~PMU_SLOT_BIT(slot);
    }
    return slots;
}

/*
 * Intel from version 2, as in intel_pmu_handle_irq() of Linux's arch/x86/events/intel/core.c. Each
 * PMI masks the LVT entry, and the cores differ only in where it is unmasked. Linux reads the
 * status until it is 0; with the counters stopped and no PEBS, once is enough.
 */
PMU_PMI_STEP uint32_t pmu_pmi_intel(struct pmu_sampler *sampler, enum pmu_pmi_order order,
                                    bool fast, const struct pmu_raw_access *raw, void *context)
{
    uint64_t status = 0;

    if (order == PMU_PMI_INTEL_EARLY) /* Linux keeps this for old and unknown cores. */
        raw->unmask_pmi(context);
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->idle_control);
    if (!fast) {
        status = raw->read_msr(context, PMU_MSR_PERF_GLOBAL_STATUS) & sampler->status_bits;
        raw->write_msr(context, PMU_MSR_PERF_GLOBAL_OVF_CTRL, status);
    }
    uint32_t slots =
        pmu_pmi_reload(sampler, pmu_global_slots(status) & sampler->armed, fast, raw, context);
    if (fast && !slots)
        return 0;
    if (fast) /* Only now is the overflow known, and the general path will not need its bit. */
        raw->write_msr(context, PMU_MSR_PERF_GLOBAL_OVF_CTRL, sampler->fast_status);
    if (order == PMU_PMI_INTEL_MID) /* Atoms after Tremont need it just before the restart. */
        raw->unmask_pmi(context);
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->run_control);
    if (order == PMU_PMI_INTEL_LATE) /* Haswell gives spurious NMIs if it comes earlier. */
        raw->unmask_pmi(context);
    return slots;
}

/*
 * AMD's PerfMonV2, as in amd_pmu_v2_handle_irq() of Linux's arch/x86/events/amd/core.c, which
 * clears the status after the reload. AMD's APIC never masks the LVT entry, but a hypervisor might.
 */
PMU_PMI_STEP uint32_t pmu_pmi_amd(struct pmu_sampler *sampler, bool fast,
                                  const struct pmu_raw_access *raw, void *context)
{
    raw->write_msr(context, PMU_MSR_AMD_GLOBAL_CTL, sampler->idle_control);
    uint64_t status =
        fast ? 0 : raw->read_msr(context, PMU_MSR_AMD_GLOBAL_STATUS) & sampler->status_bits;
    uint32_t slots = pmu_pmi_reload(sampler, (uint32_t)status & sampler->armed, fast, raw, context);
    if (fast && !slots)
        return 0;
    raw->write_msr(context, PMU_MSR_AMD_GLOBAL_STATUS_CLR, fast ? sampler->fast_status : status);
    raw->unmask_pmi(context);
    raw->write_msr(context, PMU_MSR_AMD_GLOBAL_CTL, sampler->run_control);
    return slots;
}

/*
 * Zhaoxin's ZXC clears the status only while global control is on (zxc_pmu_ack_status() of Linux's
 * arch/x86/events/zhaoxin/core.c). A counter can overflow before the stop, so all are looked at.
 */
PMU_PMI_STEP uint32_t pmu_pmi_zxc(struct pmu_sampler *sampler, const struct pmu_raw_access *raw,
                                  void *context)
{
    raw->unmask_pmi(context);
    uint64_t status = raw->read_msr(context, PMU_MSR_PERF_GLOBAL_STATUS) & sampler->status_bits;
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_OVF_CTRL, status);
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->idle_control);
    uint32_t slots = pmu_pmi_reload(sampler, sampler->armed, false, raw, context);
    raw->write_msr(context, PMU_MSR_PERF_GLOBAL_CTRL, sampler->run_control);
    return slots;
}

/* With no global control the counters may keep running, and a masked overflow would be lost. */
PMU_PMI_STEP uint32_t pmu_pmi_top_bit(struct pmu_sampler *sampler, bool fast,
                                      const struct pmu_raw_access *raw, void *context)
{
    bool stops = !fast && sampler->stop_to_reload;

    if (stops)
        pmu_pmi_set_running(sampler, false);
    raw->unmask_pmi(context);
    uint32_t slots = pmu_pmi_reload(sampler, sampler->armed, fast, raw, context);
    if (stops)
        pmu_pmi_set_running(sampler, true);
    return slots;
}

/* Each of Intel's orders is passed as a constant, so that the handler tests it only here. */
PMU_PMI_STEP uint32_t pmu_pmi_dispatch(struct pmu_sampler *sampler, enum pmu_pmi_order order,
                                       bool fast, const struct pmu_raw_access *raw, void *context)
{
    switch (order) {
    case PMU_PMI_INTEL_EARLY:
        return pmu_pmi_intel(sampler, PMU_PMI_INTEL_EARLY, fast, raw, context);
    case PMU_PMI_INTEL_MID:
        return pmu_pmi_intel(sampler, PMU_PMI_INTEL_MID, fast, raw, context);
    case PMU_PMI_INTEL_LATE:
        return pmu_pmi_intel(sampler, PMU_PMI_INTEL_LATE, fast, raw, context);
    case PMU_PMI_AMD_V2:
        return pmu_pmi_amd(sampler, fast, raw, context);
    case PMU_PMI_ZXC:
        return fast ? 0 : pmu_pmi_zxc(sampler, raw, context);
    case PMU_PMI_TOP_BIT:
        return pmu_pmi_top_bit(sampler, fast, raw, context);
    case PMU_PMI_IDLE:
    default:
        return 0;
    }
}

PMU_EXTERN_INLINE uint32_t pmu_overflow_inline(struct pmu_sampler *sampler,
                                               const struct pmu_raw_access *raw, void *context)
{
    uint32_t slots = pmu_pmi_dispatch(sampler, sampler->order, false, raw, context);

    if (!PMU_LIKELY(slots))
        return pmu_pmi_without_overflow(sampler);
    sampler->interrupts++;
    if ((slots & (slots - 1)) | sampler->awaited_since)
        pmu_pmi_update_wait(sampler, slots);
    return slots;
}

PMU_EXTERN_INLINE bool pmu_overflow_fast_path_in(struct pmu_sampler *sampler,
                                                 enum pmu_pmi_order order,
                                                 const struct pmu_raw_access *raw, void *context)
{
    if (!pmu_pmi_dispatch(sampler, order, true, raw, context))
        return false;
    sampler->interrupts++;
    return true;
}

PMU_EXTERN_INLINE bool pmu_overflow_fast_path(struct pmu_sampler *sampler,
                                              const struct pmu_raw_access *raw, void *context)
{
    return PMU_LIKELY(sampler->fast_counter) &&
           pmu_overflow_fast_path_in(sampler, sampler->order, raw, context);
}

PMU_EXTERN_INLINE bool pmu_overflow_quickly(struct pmu_sampler *sampler,
                                            const struct pmu_raw_access *raw, void *context)
{
    return pmu_overflow_fast_path(sampler, raw, context);
}

/* Once pmu_sampler_stop() has begun, the two control values are equal, and nothing starts again. */
PMU_PMI_STEP void pmu_pmi_switch(const struct pmu_sampler *sampler, bool on,
                                 const struct pmu_raw_access *raw, void *context)
{
    const struct pmu_pass *pass = &sampler->pass;

    if (sampler->run_control == sampler->idle_control)
        return;
    if (sampler->order != PMU_PMI_TOP_BIT) {
        raw->write_msr(context,
                       sampler->order == PMU_PMI_AMD_V2 ? PMU_MSR_AMD_GLOBAL_CTL
                                                        : PMU_MSR_PERF_GLOBAL_CTRL,
                       on ? sampler->run_control : sampler->idle_control);
        return;
    }
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_GENERAL_SLOTS)
        raw->write_msr(context, pmu_select_msr(&sampler->pmu->caps, slot),
                       on ? pass->select[slot] : pass->select[slot] & ~PMU_SELECT_ENABLE);
}

PMU_EXTERN_INLINE void pmu_sampler_pause(const struct pmu_sampler *sampler,
                                         const struct pmu_raw_access *raw, void *context)
{
    pmu_pmi_switch(sampler, false, raw, context);
}

PMU_EXTERN_INLINE void pmu_sampler_resume(const struct pmu_sampler *sampler,
                                          const struct pmu_raw_access *raw, void *context)
{
    pmu_pmi_switch(sampler, true, raw, context);
}

#endif
