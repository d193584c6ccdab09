/* What CPUID promises. */
#include "arch/apic.h"
#include "arch/guard.h"
#include "kernel/check/cores.h"
#include "lib/libc.h"

#define LEAF_1_ECX_PDCM         BIT(15)
#define LEAF_1_ECX_HYPERVISOR   BIT(31)
#define LEAF_7_EBX_HLE          BIT(4)
#define LEAF_7_EBX_RTM          BIT(11)
#define LEAF_7_EDX_HYBRID       BIT(15)
#define LEAF_7_1_EAX_LEAF_23    BIT(8)
#define LEAF_23_COUNTERS        1
#define LEAF_23_EVENTS          3
#define CORE_TYPE_CORE          0x40
#define AMD_ECX_SVM             BIT(2)
#define AMD_ECX_PERFCTR_CORE    BIT(23)
#define AMD_EAX_PERFMON_V2      BIT(0)
#define AMD_WIDTH               48
#define AMD_CORE_COUNTERS       6
#define INTEL_LEGACY_ADDRESSES  10
#define ALDER_LAKE_CORE_GENERAL 0xff
#define ALDER_LAKE_CORE_FIXED   0xf

static const uint64_t intel_codes[EVENT_KINDS] = {
    [EVENT_CYCLES] = 0x003c,           [EVENT_INSTRUCTIONS] = 0x00c0, [EVENT_REFERENCE] = 0x013c,
    [EVENT_CACHE_REFERENCES] = 0x4f2e, [EVENT_CACHE_MISSES] = 0x412e, [EVENT_BRANCHES] = 0x00c4,
    [EVENT_BRANCH_MISSES] = 0x00c5,    [EVENT_SLOTS] = 0x01a4,        [EVENT_BACK_END] = 0x02a4,
    [EVENT_BAD_SPECULATION] = 0x0073,  [EVENT_FRONT_END] = 0x019c,    [EVENT_RETIRING] = 0x02c2,
};

static const enum event fixed_events[MAX_FIXED] = {
    EVENT_INSTRUCTIONS,    EVENT_CYCLES,    EVENT_REFERENCE, EVENT_SLOTS,
    EVENT_BAD_SPECULATION, EVENT_FRONT_END, EVENT_RETIRING,
};

static unsigned byte_of(uint32_t value, unsigned index)
{
    return value >> 8 * index & 0xff;
}

static uint64_t lowest_bits(unsigned count)
{
    return BIT(min_u64(count, 32)) - 1;
}

static struct pmc *add_pmc(struct tested_pmu *pmu, bool fixed, unsigned index, unsigned width)
{
    struct pmc *pmc = &pmu->pmcs[pmu->pmc_count++];

    *pmc = (struct pmc){
        .pmu = pmu,
        .fixed = fixed,
        .index = index,
        .width = width,
        .bit = BIT(index + (fixed ? GLOBAL_FIRST_FIXED : 0)),
        .own_event = fixed ? fixed_events[index] : EVENT_INSTRUCTIONS,
    };
    pmu->advertised |= pmc->bit;
    return pmc;
}

static void add_intel_general(struct tested_pmu *pmu, unsigned index)
{
    struct pmc *pmc = add_pmc(pmu, false, index, byte_of(pmu->leaf.eax, 2));

    if (index >= INTEL_LEGACY_ADDRESSES && tested_pmu_has(pmu, HAS_VERSION_6)) {
        pmc->select_msr = IA32_PMC_GP_CFG_A(index);
        pmc->value_msr = pmc->wide_msr = IA32_PMC_GP_CTR(index);
        return;
    }
    pmc->select_msr = IA32_PERFEVTSEL(index);
    pmc->value_msr = IA32_PMC(index);
    if (tested_pmu_has(pmu, HAS_FULL_WRITE))
        pmc->wide_msr = IA32_A_PMC(index);
    else if (!tested_pmu_has(pmu, HAS_INTEL))
        pmc->wide_msr = pmc->value_msr;
}

static void add_intel_counters(struct tested_pmu *pmu, uint64_t general, uint64_t fixed)
{
    for (unsigned index = 0; index < MAX_GENERAL; index++)
        if (general & BIT(index))
            add_intel_general(pmu, index);
    for (unsigned index = 0; index < MAX_FIXED; index++) {
        if (!(fixed & BIT(index)))
            continue;
        struct pmc *pmc = add_pmc(pmu, true, index, pmu->leaf.edx >> 5 & 0xff);

        pmc->select_msr = IA32_FIXED_CTR_CTRL;
        pmc->value_msr = pmc->wide_msr = IA32_FIXED_CTR(index);
        pmu->features |= HAS_FIXED;
    }
}

static void find_intel_features(struct tested_pmu *pmu)
{
    uint64_t capabilities = 0;

    pmu->features |= HAS_LEAF_0A;
    if (pmu->version >= 2) {
        pmu->features |= HAS_GLOBAL;
        pmu->control_msr = IA32_PERF_GLOBAL_CTRL;
        pmu->status_msr = IA32_PERF_GLOBAL_STATUS;
        pmu->status_clear_msr = IA32_PERF_GLOBAL_OVF_CTRL;
        pmu->status_set_msr = IA32_PERF_GLOBAL_STATUS_SET;
    }
    if (pmu->version >= 4)
        pmu->features |= HAS_VERSION_4 | HAS_STATUS_SET;
    if (pmu->version >= 6)
        pmu->features |= HAS_VERSION_6;
    if (cpuid(1, 0).ecx & LEAF_1_ECX_PDCM && msr_try_read(IA32_PERF_CAPABILITIES, &capabilities) &&
        capabilities & PERF_CAPABILITIES_FULL_WRITE)
        pmu->features |= HAS_FULL_WRITE;
    pmu->capabilities = capabilities;
    if (capabilities & PERF_CAPABILITIES_METRICS && pmu->version >= 2)
        pmu->features |= HAS_PERF_METRICS;
    if (tested_pmu_has(pmu, HAS_INTEL) &&
        cpuid_checked(7, 0).ebx & (LEAF_7_EBX_HLE | LEAF_7_EBX_RTM))
        pmu->features |= HAS_TSX;
    if (cpuid_checked(7, 1).eax & LEAF_7_1_EAX_LEAF_23 &&
        cpuid_checked(0x23, 0).eax & BIT(LEAF_23_COUNTERS))
        pmu->features |= HAS_LEAF_23;
}

static void find_intel_events(struct tested_pmu *pmu)
{
    uint64_t present = ~pmu->leaf.ebx & lowest_bits(byte_of(pmu->leaf.eax, 3));

    if (!tested_pmu_has(pmu, HAS_INTEL)) {
        /* Zhaoxin's other codes differ from model to model. */
        pmu->codes[EVENT_INSTRUCTIONS] = 0xc0;
        pmu->codes[EVENT_CYCLES] = 0x82;
        return;
    }
    if (tested_pmu_has(pmu, HAS_LEAF_23) && cpuid(0x23, 0).eax & BIT(LEAF_23_EVENTS))
        present = cpuid(0x23, LEAF_23_EVENTS).eax;
    for (enum event event = EVENT_CYCLES; event <= EVENT_RETIRING; event++)
        if (present & BIT(event - EVENT_CYCLES))
            pmu->codes[event] = intel_codes[event];
}

static void enumerate_intel(struct tested_pmu *pmu)
{
    pmu->leaf = cpuid_checked(0xa, 0);
    pmu->version = byte_of(pmu->leaf.eax, 0);
    if (!pmu->version)
        return;
    find_intel_features(pmu);
    find_intel_events(pmu);

    uint64_t general = lowest_bits(byte_of(pmu->leaf.eax, 1));
    uint64_t fixed = pmu->version >= 2 ? lowest_bits(pmu->leaf.edx & 0x1f) : 0;

    if (pmu->version >= 5)
        fixed |= pmu->leaf.ecx;
    if (cpuid_checked(7, 0).edx & LEAF_7_EDX_HYBRID)
        pmu->core_type = cpuid_checked(0x1a, 0).eax;
    if (tested_pmu_has(pmu, HAS_LEAF_23)) {
        general = cpuid(0x23, LEAF_23_COUNTERS).eax;
        fixed = cpuid(0x23, LEAF_23_COUNTERS).ebx;
    } else if (byte_of(pmu->core_type, 3) == CORE_TYPE_CORE && pmu->version == 5 &&
               !tested_pmu_has(pmu, HAS_HYPERVISOR)) {
        /* On Alder and Raptor Lake, leaf 0AH shows only what both kinds of core have. */
        general = ALDER_LAKE_CORE_GENERAL;
        fixed = ALDER_LAKE_CORE_FIXED;
    }
    add_intel_counters(pmu, general, fixed);
}

static void enumerate_amd(struct tested_pmu *pmu)
{
    bool core = cpuid_checked(0x80000001, 0).ecx & AMD_ECX_PERFCTR_CORE;
    unsigned count = core ? AMD_CORE_COUNTERS : AMD_LEGACY_COUNTERS;

    pmu->leaf = cpuid_checked(0x80000022, 0);
    pmu->features |=
        HAS_AMD | (core ? HAS_PERFCTR_CORE : 0) | (pmu->family >= 0x10 ? HAS_HIGH_EVENTS : 0);
    if (cpuid_checked(0x80000001, 0).ecx & AMD_ECX_SVM)
        pmu->features |= HAS_SVM;
    if (core && pmu->leaf.eax & AMD_EAX_PERFMON_V2) {
        count = pmu->leaf.ebx & 0xf;
        pmu->features |= HAS_GLOBAL | HAS_STATUS_SET;
        pmu->control_msr = AMD_GLOBAL_CTL;
        pmu->status_msr = AMD_GLOBAL_STATUS;
        pmu->status_clear_msr = AMD_GLOBAL_STATUS_CLEAR;
        pmu->status_set_msr = AMD_GLOBAL_STATUS_SET;
    }
    for (unsigned index = 0; index < count; index++) {
        struct pmc *pmc = add_pmc(pmu, false, index, AMD_WIDTH);

        pmc->select_msr = core ? AMD_PERF_CTL(index) : AMD_LEGACY_CTL(index);
        pmc->value_msr = pmc->wide_msr = core ? AMD_PERF_CTR(index) : AMD_LEGACY_CTR(index);
    }
}

/* KVM moves its leaves up when it also offers another hypervisor's interface. */
static bool runs_under_kvm(void)
{
    for (uint32_t base = 0x40000000; base <= 0x40000200; base += 0x100) {
        struct cpuid leaf = cpuid(base, 0);

        if (memcmp((uint32_t[]){leaf.ebx, leaf.ecx, leaf.edx}, "KVMKVMKVM\0\0", 12) == 0)
            return true;
    }
    return false;
}

static bool made_by(const struct tested_pmu *pmu, const char *vendor)
{
    return strcmp(pmu->vendor, vendor) == 0;
}

void tested_pmu_enumerate(struct tested_pmu *pmu)
{
    struct cpuid vendor = cpuid(0, 0), identity = cpuid(1, 0);

    *pmu = (struct tested_pmu){.family = identity.eax >> 8 & 0xf, .model = identity.eax >> 4 & 0xf};
    memcpy(pmu->vendor, (uint32_t[]){vendor.ebx, vendor.edx, vendor.ecx}, 12);
    if (pmu->family == 0xf)
        pmu->family += identity.eax >> 20 & 0xff;
    if (pmu->family >= 6)
        pmu->model |= identity.eax >> 12 & 0xf0;
    if (identity.ecx & LEAF_1_ECX_HYPERVISOR)
        pmu->features |= HAS_HYPERVISOR | (runs_under_kvm() ? HAS_KVM : 0);
    if (apic_present())
        pmu->features |= HAS_APIC;
    if (made_by(pmu, "GenuineIntel"))
        pmu->features |= HAS_INTEL;
    if (made_by(pmu, "AuthenticAMD") || made_by(pmu, "HygonGenuine"))
        enumerate_amd(pmu);
    else
        enumerate_intel(pmu);
    cores_describe(pmu);
}
