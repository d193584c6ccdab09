/* The probe's work outside the counters themselves. Every step is optional and may fault. */
#include "internal/access.h"
#include "internal/constraints.h"
#include "internal/cores.h"
#include "internal/probe.h"
#include "internal/support.h"

enum {
    TSX_COUNTER = 3,
    CLOCK_TEST_ITERATIONS = 200,
};

static bool cautious(const struct pmu *pmu)
{
    return pmu->flags & PMU_CAUTIOUS;
}

bool pmu_lift_cpuid_limit(struct pmu *pmu)
{
    const struct pmu_caps *caps = &pmu->caps;
    bool has_limit_bit = caps->family > 6 || (caps->family == 6 && caps->model >= 0xd);
    uint64_t value;

    if (caps->vendor != PMU_VENDOR_INTEL || !has_limit_bit || caps->counters ||
        !pmu_rdmsr(pmu, PMU_MSR_MISC_ENABLE, &value) || !(value & PMU_MISC_ENABLE_LIMIT_CPUID))
        return false;
    pmu->findings |= PMU_FOUND_CPUID_LIMIT;
    return !cautious(pmu) &&
           pmu_change_msr(pmu, PMU_MSR_MISC_ENABLE, 0, PMU_MISC_ENABLE_LIMIT_CPUID);
}

static bool readable(struct pmu *pmu, uint32_t msr)
{
    uint64_t value;
    return pmu_rdmsr(pmu, msr, &value);
}

/* Generated code reads MPERF unguarded, and some hypervisors answer it with a constant. */
static bool mperf_runs(struct pmu *pmu)
{
    uint64_t before, after;

    if (!pmu_rdmsr(pmu, PMU_MSR_MPERF, &before))
        return false;
    pmu_spin(CLOCK_TEST_ITERATIONS);
    return pmu_rdmsr(pmu, PMU_MSR_MPERF, &after) && after != before;
}

static uint64_t read_capabilities(struct pmu *pmu)
{
    uint64_t value = 0;
    if (pmu->caps.features & PMU_HAS_CAPABILITIES_MSR)
        pmu_rdmsr(pmu, PMU_MSR_PERF_CAPABILITIES, &value);
    return value;
}

static void verify_addresses(struct pmu *pmu)
{
    struct pmu_caps *caps = &pmu->caps;

    if (caps->features & PMU_HAS_V6_ADDRESSES && !readable(pmu, PMU_MSR_V6_GP0_CTR)) {
        caps->features &= ~(PMU_HAS_V6_ADDRESSES | PMU_HAS_FULL_WIDTH_WRITE);
        caps->usable &= ~PMU_V6_ONLY_SLOTS;
    }
    if (caps->features & PMU_HAS_PERFCTR_CORE && !readable(pmu, PMU_MSR_AMD_PERF_CTL0) &&
        readable(pmu, PMU_MSR_AMD_LEGACY_CTL0)) {
        caps->features &= ~(PMU_HAS_PERFCTR_CORE | PMU_HAS_GLOBAL_CONTROL);
        caps->usable &= PMU_AMD_LEGACY_SLOTS | PMU_CLOCK_SLOTS;
    }
    if (read_capabilities(pmu) & PMU_CAPABILITIES_FW_WRITE && readable(pmu, PMU_MSR_A_PMC0))
        caps->features |= PMU_HAS_FULL_WIDTH_WRITE;
}

/* A hypervisor may ignore writes to these, so each must keep bit 0, which is valid in all. */
static void verify_filters(struct pmu *pmu)
{
    static const uint32_t msrs[] = {PMU_MSR_OFFCORE_RSP0, PMU_MSR_OFFCORE_RSP1, PMU_MSR_PEBS_LD_LAT,
                                    PMU_MSR_PEBS_FRONTEND};

    for (size_t i = 0; i < PMU_LENGTH(msrs); i++) {
        uint32_t feature = pmu_filter_feature(msrs[i]);
        /* Nehalem has only the first off-core register, and no event names the second there. */
        if (pmu->caps.features & feature && !pmu_change_msr(pmu, msrs[i], 1, 0) &&
            msrs[i] != PMU_MSR_OFFCORE_RSP1)
            pmu->caps.features &= ~feature;
    }
}

void pmu_verify_features(struct pmu *pmu)
{
    struct pmu_caps *caps = &pmu->caps;

    /* KVM counts only the SMIs that it injects, and none of the host's. */
    if (caps->features & PMU_HAS_SMI_COUNT &&
        (caps->hypervisor || !readable(pmu, PMU_MSR_SMI_COUNT)))
        caps->features &= ~PMU_HAS_SMI_COUNT;
    if (caps->features & PMU_HAS_APERF_MPERF && !mperf_runs(pmu)) {
        caps->features &= ~PMU_HAS_APERF_MPERF;
        caps->usable &= ~PMU_SLOT_BIT(PMU_SLOT_MPERF);
    }
    if (!caps->counters)
        return;
    verify_addresses(pmu);
    verify_filters(pmu);
    if (cautious(pmu) && caps->quirks & PMU_QUIRK_FIXED_ASSUMED)
        caps->usable &= ~PMU_ASSUMED_FIXED_SLOTS;
    if (cautious(pmu) && caps->quirks & PMU_QUIRK_HYBRID_EXTRA)
        caps->usable &= ~PMU_HYBRID_EXTRA_SLOTS;
}

static void reclaim_tsx_counter(struct pmu *pmu)
{
    if (!cautious(pmu) &&
        pmu_change_msr(pmu, PMU_MSR_TSX_FORCE_ABORT, PMU_TSX_FORCE_ABORT_RTM, 0)) {
        pmu->findings |= PMU_FOUND_TSX_ABORTS;
    } else {
        pmu->findings |= PMU_FOUND_TSX_HAS_COUNTER;
        pmu->caps.usable &= ~PMU_SLOT_BIT(TSX_COUNTER);
    }
}

/*
 * A hypervisor may accept freeze-in-SMM and do nothing, and firmware that runs counters may want
 * them in SMM. Freeze-on-PMI, if left set, would stop counters behind the handler's back.
 */
static void set_freeze_bits(struct pmu *pmu)
{
    bool freeze = !pmu->caps.hypervisor && !pmu->idle_control &&
                  read_capabilities(pmu) & PMU_CAPABILITIES_SMM_FREEZE;

    pmu->frozen_in_smm =
        pmu_change_msr(pmu, PMU_MSR_DEBUGCTL, freeze ? PMU_DEBUGCTL_FREEZE_WHILE_SMM : 0,
                       PMU_DEBUGCTL_FREEZE_ON_PMI) &&
        freeze;
}

/* Families 0Fh and 11h have no DE_CFG, and their LFENCE always waits; a guest's host decides. */
static void make_lfence_wait(struct pmu *pmu)
{
    uint64_t value;

    if (pmu->caps.core < PMU_CORE_K10 || !pmu_rdmsr(pmu, PMU_MSR_AMD_DE_CFG, &value) ||
        value & PMU_DE_CFG_LFENCE_SERIALIZING || pmu->caps.features & PMU_HAS_GLOBAL_CONTROL)
        return;
    if (cautious(pmu) || !pmu_change_msr(pmu, PMU_MSR_AMD_DE_CFG, PMU_DE_CFG_LFENCE_SERIALIZING, 0))
        pmu->findings |= PMU_FOUND_WEAK_LFENCE;
}

void pmu_prepare_cpu(struct pmu *pmu)
{
    const struct pmu_caps *caps = &pmu->caps;

    if (caps->quirks & PMU_QUIRK_TSX_FORCE_ABORT && caps->usable & PMU_SLOT_BIT(TSX_COUNTER))
        reclaim_tsx_counter(pmu);
    if (caps->features & PMU_HAS_AMD_REGISTERS)
        make_lfence_wait(pmu);
    else if (caps->vendor == PMU_VENDOR_INTEL && caps->version >= 2 && !cautious(pmu))
        set_freeze_bits(pmu);
}
