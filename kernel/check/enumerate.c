/* What CPUID promises. */
#include "arch/apic.h"
#include "arch/guard.h"
#include "kernel/check/tested_pmu.h"
#include "lib/libc.h"

#define LEAF_1_ECX_PDCM         BIT(15)
#define LEAF_1_ECX_HYPERVISOR   BIT(31)
#define LEAF_7_EDX_HYBRID       BIT(15)
#define LEAF_7_1_EAX_LEAF_23    BIT(8)
#define LEAF_23_COUNTERS        1
#define LEAF_23_EVENTS          3
#define CORE_TYPE_CORE          0x40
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

static const enum event fixed_events[SUBJECT_MAX_FIXED] = {
    EVENT_INSTRUCTIONS,    EVENT_CYCLES,    EVENT_REFERENCE, EVENT_SLOTS,
    EVENT_BAD_SPECULATION, EVENT_FRONT_END, EVENT_RETIRING,
};

#define SIGNATURE(family, model) ((family) << 8 | (model))

/* AMD's events are not enumerated. A later row overrides an earlier one. */
static const struct {
    unsigned first, last;
    enum event event;
    uint64_t code;
} amd_codes[] = {
    {0, ~0u, EVENT_CYCLES, 0x76},
    {0, ~0u, EVENT_INSTRUCTIONS, 0xc0},
    {0, ~0u, EVENT_BRANCHES, 0xc2},
    {0, ~0u, EVENT_BRANCH_MISSES, 0xc3},
    {0, ~0u, EVENT_CACHE_REFERENCES, 0x077d},
    {0, ~0u, EVENT_CACHE_MISSES, 0x077e},
    {SIGNATURE(0x17, 0), ~0u, EVENT_CACHE_REFERENCES, 0xff60},
    {SIGNATURE(0x17, 0), ~0u, EVENT_CACHE_MISSES, 0x0964},
    {SIGNATURE(0x17, 0x30), SIGNATURE(0x17, 0xff), EVENT_SMIS, 0x2b},
    {SIGNATURE(0x19, 0), ~0u, EVENT_SMIS, 0x2b},
    {SIGNATURE(0x19, 0x10), SIGNATURE(0x19, 0x1f), EVENT_REFERENCE, 0x100000120},
    {SIGNATURE(0x19, 0x60), ~0u, EVENT_REFERENCE, 0x100000120},
};

static unsigned byte_of(uint32_t value, unsigned index)
{
    return value >> 8 * index & 0xff;
}

static uint64_t lowest_bits(unsigned count)
{
    return BIT(min_u64(count, 32)) - 1;
}

static struct pmc *add_pmc(struct subject *subject, bool fixed, unsigned index, unsigned width)
{
    struct pmc *pmc = &subject->pmcs[subject->pmc_count++];

    *pmc = (struct pmc){
        .subject = subject,
        .fixed = fixed,
        .index = index,
        .width = width,
        .bit = BIT(index + (fixed ? GLOBAL_FIRST_FIXED : 0)),
        .own_event = fixed ? fixed_events[index] : EVENT_INSTRUCTIONS,
    };
    subject->advertised |= pmc->bit;
    return pmc;
}

static void add_intel_general(struct subject *subject, unsigned index)
{
    struct pmc *pmc = add_pmc(subject, false, index, byte_of(subject->leaf.eax, 2));

    if (index >= INTEL_LEGACY_ADDRESSES && subject_has(subject, HAS_VERSION_6)) {
        pmc->select_msr = IA32_PMC_GP_CFG_A(index);
        pmc->value_msr = pmc->wide_msr = IA32_PMC_GP_CTR(index);
        return;
    }
    pmc->select_msr = IA32_PERFEVTSEL(index);
    pmc->value_msr = IA32_PMC(index);
    if (subject_has(subject, HAS_FULL_WRITE))
        pmc->wide_msr = IA32_A_PMC(index);
    else if (!subject_has(subject, HAS_INTEL))
        pmc->wide_msr = pmc->value_msr;
}

static void add_intel_counters(struct subject *subject, uint64_t general, uint64_t fixed)
{
    for (unsigned index = 0; index < SUBJECT_MAX_GENERAL; index++)
        if (general & BIT(index))
            add_intel_general(subject, index);
    for (unsigned index = 0; index < SUBJECT_MAX_FIXED; index++) {
        if (!(fixed & BIT(index)))
            continue;
        struct pmc *pmc = add_pmc(subject, true, index, subject->leaf.edx >> 5 & 0xff);

        pmc->select_msr = IA32_FIXED_CTR_CTRL;
        pmc->value_msr = pmc->wide_msr = IA32_FIXED_CTR(index);
        subject->features |= HAS_FIXED;
    }
}

static void find_intel_features(struct subject *subject)
{
    uint64_t capabilities;

    subject->features |= HAS_LEAF_0A;
    if (subject->version >= 2) {
        subject->features |= HAS_GLOBAL;
        subject->control_msr = IA32_PERF_GLOBAL_CTRL;
        subject->status_msr = IA32_PERF_GLOBAL_STATUS;
        subject->status_clear_msr = IA32_PERF_GLOBAL_OVF_CTRL;
        subject->status_set_msr = IA32_PERF_GLOBAL_STATUS_SET;
    }
    if (subject->version >= 4)
        subject->features |= HAS_VERSION_4 | HAS_STATUS_SET;
    if (subject->version >= 6)
        subject->features |= HAS_VERSION_6;
    if (cpuid(1, 0).ecx & LEAF_1_ECX_PDCM && msr_try_read(IA32_PERF_CAPABILITIES, &capabilities) &&
        capabilities & PERF_CAPABILITIES_FULL_WRITE)
        subject->features |= HAS_FULL_WRITE;
    if (cpuid_checked(7, 1).eax & LEAF_7_1_EAX_LEAF_23 &&
        cpuid_checked(0x23, 0).eax & BIT(LEAF_23_COUNTERS))
        subject->features |= HAS_LEAF_23;
}

static void find_intel_events(struct subject *subject)
{
    uint64_t present = ~subject->leaf.ebx & lowest_bits(byte_of(subject->leaf.eax, 3));

    if (!subject_has(subject, HAS_INTEL)) {
        /* Zhaoxin's other codes differ from model to model. */
        subject->codes[EVENT_INSTRUCTIONS] = 0xc0;
        subject->codes[EVENT_CYCLES] = 0x82;
        return;
    }
    if (subject_has(subject, HAS_LEAF_23) && cpuid(0x23, 0).eax & BIT(LEAF_23_EVENTS))
        present = cpuid(0x23, LEAF_23_EVENTS).eax;
    for (enum event event = EVENT_CYCLES; event <= EVENT_RETIRING; event++)
        if (present & BIT(event - EVENT_CYCLES))
            subject->codes[event] = intel_codes[event];
}

static void enumerate_intel(struct subject *subject)
{
    subject->leaf = cpuid_checked(0xa, 0);
    subject->version = byte_of(subject->leaf.eax, 0);
    if (!subject->version)
        return;
    find_intel_features(subject);
    find_intel_events(subject);

    uint64_t general = lowest_bits(byte_of(subject->leaf.eax, 1));
    uint64_t fixed = subject->version >= 2 ? lowest_bits(subject->leaf.edx & 0x1f) : 0;

    if (subject->version >= 5)
        fixed |= subject->leaf.ecx;
    if (cpuid_checked(7, 0).edx & LEAF_7_EDX_HYBRID)
        subject->core_type = cpuid_checked(0x1a, 0).eax;
    if (subject_has(subject, HAS_LEAF_23)) {
        general = cpuid(0x23, LEAF_23_COUNTERS).eax;
        fixed = cpuid(0x23, LEAF_23_COUNTERS).ebx;
    } else if (byte_of(subject->core_type, 3) == CORE_TYPE_CORE && subject->version == 5 &&
               !subject_has(subject, HAS_HYPERVISOR)) {
        /* On Alder and Raptor Lake, leaf 0AH shows only what both kinds of core have. */
        general = ALDER_LAKE_CORE_GENERAL;
        fixed = ALDER_LAKE_CORE_FIXED;
    }
    add_intel_counters(subject, general, fixed);
}

static void enumerate_amd(struct subject *subject)
{
    bool core = cpuid_checked(0x80000001, 0).ecx & AMD_ECX_PERFCTR_CORE;
    unsigned count = core ? AMD_CORE_COUNTERS : AMD_LEGACY_COUNTERS;
    unsigned signature = SIGNATURE(subject->family, subject->model);

    subject->leaf = cpuid_checked(0x80000022, 0);
    subject->features |=
        HAS_AMD | (core ? HAS_PERFCTR_CORE : 0) | (subject->family >= 0x10 ? HAS_HIGH_EVENTS : 0);
    if (core && subject->leaf.eax & AMD_EAX_PERFMON_V2) {
        count = subject->leaf.ebx & 0xf;
        subject->features |= HAS_GLOBAL | HAS_STATUS_SET;
        subject->control_msr = AMD_GLOBAL_CTL;
        subject->status_msr = AMD_GLOBAL_STATUS;
        subject->status_clear_msr = AMD_GLOBAL_STATUS_CLEAR;
        subject->status_set_msr = AMD_GLOBAL_STATUS_SET;
    }
    for (unsigned index = 0; index < count; index++) {
        struct pmc *pmc = add_pmc(subject, false, index, AMD_WIDTH);

        pmc->select_msr = core ? AMD_PERF_CTL(index) : AMD_LEGACY_CTL(index);
        pmc->value_msr = pmc->wide_msr = core ? AMD_PERF_CTR(index) : AMD_LEGACY_CTR(index);
    }
    for (unsigned i = 0; i < COUNT_OF(amd_codes); i++)
        if (signature >= amd_codes[i].first && signature <= amd_codes[i].last)
            subject->codes[amd_codes[i].event] = amd_codes[i].code;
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

static bool made_by(const struct subject *subject, const char *vendor)
{
    return strcmp(subject->vendor, vendor) == 0;
}

void subject_enumerate(struct subject *subject)
{
    struct cpuid vendor = cpuid(0, 0), identity = cpuid(1, 0);

    *subject =
        (struct subject){.family = identity.eax >> 8 & 0xf, .model = identity.eax >> 4 & 0xf};
    memcpy(subject->vendor, (uint32_t[]){vendor.ebx, vendor.edx, vendor.ecx}, 12);
    if (subject->family == 0xf)
        subject->family += identity.eax >> 20 & 0xff;
    if (subject->family >= 6)
        subject->model |= identity.eax >> 12 & 0xf0;
    if (identity.ecx & LEAF_1_ECX_HYPERVISOR)
        subject->features |= HAS_HYPERVISOR | (runs_under_kvm() ? HAS_KVM : 0);
    if (apic_present())
        subject->features |= HAS_APIC;
    if (made_by(subject, "GenuineIntel"))
        subject->features |= HAS_INTEL;
    if (made_by(subject, "AuthenticAMD") || made_by(subject, "HygonGenuine"))
        enumerate_amd(subject);
    else
        enumerate_intel(subject);
}
