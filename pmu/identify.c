/* From CPUID to capabilities. */
#include "internal/access.h"
#include "internal/constraints.h"
#include "internal/cores.h"
#include "internal/support.h"

#define LEAF_SIGNATURE    0x1u
#define LEAF_POWER        0x6u
#define LEAF_FEATURES     0x7u
#define LEAF_PERFMON      0xau
#define LEAF_TOPOLOGY     0xbu
#define LEAF_NATIVE_MODEL 0x1au
#define LEAF_PERFMON_EXT  0x23u
#define LEAF_EXTENDED     0x80000000u
#define LEAF_AMD_FEATURES 0x80000001u
#define LEAF_AMD_PERFMON  0x80000022u

/* Bit numbers, by the leaf and register that hold them. */
enum {
    SIGNATURE_ECX_PDCM = 15,
    SIGNATURE_ECX_HYPERVISOR = 31,
    SIGNATURE_EDX_SSE2 = 26,
    POWER_ECX_APERF_MPERF = 0,
    FEATURES_EBX_HLE = 4,
    FEATURES_EBX_RTM = 11,
    FEATURES_EDX_RTM_ALWAYS_ABORT = 11,
    FEATURES_EDX_TSX_FORCE_ABORT = 13,
    FEATURES_EDX_HYBRID = 15,
    FEATURES1_EAX_PERFMON_EXT = 8,
    PERFMON_EDX_NO_ANY_THREAD = 15,
    PERFMON_EXT_EBX_UMASK2 = 0,
    PERFMON_EXT_EBX_EQUAL = 1,
    AMD_FEATURES_ECX_PERFCTR_CORE = 23,
    AMD_PERFMON_EAX_V2 = 0,
};

enum {
    SUBLEAF_COUNTERS = 1,
    SUBLEAF_EVENTS = 3,
    AMD_CORE_COUNTERS = 6,
    AMD_WIDTH = 48,
    LEAST_WIDTH = 32,
};

#define COMMON_SELECT_BITS                                                                         \
    (PMU_SELECT_EVENT | PMU_SELECT_UMASK | PMU_SELECT_EDGE | PMU_SELECT_INVERT |                   \
     PMU_SELECT_THRESHOLD)

static bool bit(uint32_t value, unsigned number)
{
    return value >> number & 1;
}

static uint32_t field(uint32_t value, unsigned high, unsigned low)
{
    return value >> low & ((UINT32_C(2) << (high - low)) - 1);
}

static uint32_t low_bits(unsigned count)
{
    return count >= 32 ? UINT32_MAX : (UINT32_C(1) << count) - 1;
}

static uint32_t slots_of(uint32_t general, uint32_t fixed)
{
    return pmu_global_slots((uint64_t)fixed << 32 | general);
}

/* A leaf past the highest reads as zeros; Intel's CPUs would answer with another leaf's values. */
static struct pmu_cpuid cpuid(const struct pmu_ops *ops, uint32_t leaf, uint32_t subleaf)
{
    struct pmu_cpuid result;
    uint32_t base = leaf & LEAF_EXTENDED;

    ops->cpuid(ops->context, base, 0, &result);
    if (leaf > result.eax || result.eax - base > UINT16_MAX)
        pmu_zero(&result, sizeof result);
    else if (leaf != base)
        ops->cpuid(ops->context, leaf, subleaf, &result);
    return result;
}

static void identify_vendor(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    static const struct {
        char id[13];
        uint8_t vendor;
    } vendors[] = {
        {"GenuineIntel", PMU_VENDOR_INTEL},   {"AuthenticAMD", PMU_VENDOR_AMD},
        {"HygonGenuine", PMU_VENDOR_HYGON},   {"CentaurHauls", PMU_VENDOR_ZHAOXIN},
        {"  Shanghai  ", PMU_VENDOR_ZHAOXIN},
    };
    struct pmu_cpuid leaf = cpuid(ops, 0, 0);
    const uint32_t words[] = {leaf.ebx, leaf.edx, leaf.ecx};

    pmu_copy(caps->vendor_id, words, sizeof words);
    for (size_t i = 0; i < PMU_LENGTH(vendors); i++) {
        size_t same = 0;
        while (same < sizeof words && vendors[i].id[same] == caps->vendor_id[same])
            same++;
        if (same == sizeof words)
            caps->vendor = vendors[i].vendor;
    }
}

static void identify_core(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    struct pmu_cpuid leaf = cpuid(ops, LEAF_SIGNATURE, 0);
    uint32_t native_model = cpuid(ops, LEAF_NATIVE_MODEL, 0).eax;

    caps->stepping = field(leaf.eax, 3, 0);
    caps->model = field(leaf.eax, 7, 4);
    caps->family = field(leaf.eax, 11, 8);
    if (caps->family == 0xf)
        caps->family += field(leaf.eax, 27, 20);
    if (caps->family >= 6)
        caps->model |= field(leaf.eax, 19, 16) << 4;
    caps->hypervisor = bit(leaf.ecx, SIGNATURE_ECX_HYPERVISOR);
    if (bit(cpuid(ops, LEAF_FEATURES, 0).edx, FEATURES_EDX_HYBRID))
        caps->core_type = field(native_model, 31, 24);
    pmu_find_core(caps, native_model);

    if (bit(leaf.edx, SIGNATURE_EDX_SSE2))
        caps->features |= PMU_HAS_LFENCE;
    if (bit(leaf.ecx, SIGNATURE_ECX_PDCM) && caps->vendor == PMU_VENDOR_INTEL)
        caps->features |= PMU_HAS_CAPABILITIES_MSR;
    if (bit(cpuid(ops, LEAF_POWER, 0).ecx, POWER_ECX_APERF_MPERF))
        caps->features |= PMU_HAS_APERF_MPERF;
}

/* AMD's four legacy counters have no CPUID bit: only the probe can tell whether they exist. */
static void identify_amd(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    caps->features |= PMU_HAS_AMD_REGISTERS | PMU_HAS_FULL_WIDTH_WRITE;
    if (caps->family < 6)
        return;
    caps->counters = PMU_AMD_LEGACY_SLOTS;
    if (bit(cpuid(ops, LEAF_AMD_FEATURES, 0).ecx, AMD_FEATURES_ECX_PERFCTR_CORE)) {
        struct pmu_cpuid leaf = cpuid(ops, LEAF_AMD_PERFMON, 0);
        caps->features |= PMU_HAS_PERFCTR_CORE;
        caps->counters = low_bits(AMD_CORE_COUNTERS);
        if (bit(leaf.eax, AMD_PERFMON_EAX_V2) && field(leaf.ebx, 3, 0)) {
            caps->features |= PMU_HAS_GLOBAL_CONTROL;
            caps->version = 2;
            caps->counters = low_bits(field(leaf.ebx, 3, 0));
        }
    }
    caps->general_width = AMD_WIDTH;
    if (caps->family >= 0x10)
        caps->select_bits |= PMU_SELECT_EVENT_HIGH | PMU_SELECT_GUEST_ONLY | PMU_SELECT_HOST_ONLY;
}

static void identify_fixed_counters(struct pmu_caps *caps, const struct pmu_cpuid *leaf)
{
    uint32_t fixed = low_bits(field(leaf->edx, 4, 0)) | (caps->version >= 5 ? leaf->ecx : 0);

    caps->counters |= slots_of(0, fixed);
    caps->fixed_width = field(leaf->edx, 12, 5);
    /* Early Core 2 and Bonnell have three, but report fewer. A guest's CPUID is believed. */
    if (caps->vendor == PMU_VENDOR_INTEL && caps->version <= 4 && !caps->hypervisor &&
        ~caps->counters & PMU_ASSUMED_FIXED_SLOTS) {
        caps->counters |= PMU_ASSUMED_FIXED_SLOTS;
        caps->quirks |= PMU_QUIRK_FIXED_ASSUMED;
    }
    if (caps->fixed_width < LEAST_WIDTH)
        caps->fixed_width = caps->general_width;
}

/* Leaf 0x23 describes this very core, where leaf 0xA shows what all the cores share. */
static void identify_extended(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    if (cpuid(ops, LEAF_FEATURES, 0).eax < 1 ||
        !bit(cpuid(ops, LEAF_FEATURES, 1).eax, FEATURES1_EAX_PERFMON_EXT))
        return;
    struct pmu_cpuid leaf = cpuid(ops, LEAF_PERFMON_EXT, 0);
    if (bit(leaf.ebx, PERFMON_EXT_EBX_UMASK2))
        caps->select_bits |= PMU_SELECT_UMASK2;
    if (bit(leaf.ebx, PERFMON_EXT_EBX_EQUAL))
        caps->select_bits |= PMU_SELECT_EQUAL;
    if (bit(leaf.eax, SUBLEAF_COUNTERS)) {
        struct pmu_cpuid counters = cpuid(ops, LEAF_PERFMON_EXT, SUBLEAF_COUNTERS);
        if (counters.eax)
            caps->counters = slots_of(counters.eax, counters.ebx);
    }
    if (bit(leaf.eax, SUBLEAF_EVENTS))
        caps->architectural_events |= cpuid(ops, LEAF_PERFMON_EXT, SUBLEAF_EVENTS).eax;
}

static void identify_intel_extras(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    struct pmu_cpuid features = cpuid(ops, LEAF_FEATURES, 0);

    if (pmu_is_alder_lake_p_core(caps) && !caps->hypervisor &&
        !(caps->counters & PMU_HYBRID_EXTRA_SLOTS)) {
        caps->counters |= PMU_HYBRID_EXTRA_SLOTS;
        caps->quirks |= PMU_QUIRK_HYBRID_EXTRA;
    }
    if (bit(features.ebx, FEATURES_EBX_HLE) || bit(features.ebx, FEATURES_EBX_RTM))
        caps->select_bits |= PMU_SELECT_IN_TX | PMU_SELECT_IN_TX_CP;
    if (caps->core == PMU_CORE_SKYLAKE && bit(features.edx, FEATURES_EDX_TSX_FORCE_ABORT) &&
        !bit(features.edx, FEATURES_EDX_RTM_ALWAYS_ABORT))
        caps->quirks |= PMU_QUIRK_TSX_FORCE_ABORT;
    if (!PMU_IS_AMONG(caps, YONAH, CORE2) && caps->core != PMU_CORE_BONNELL)
        caps->features |= PMU_HAS_SMI_COUNT;
}

static void identify_architectural(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    struct pmu_cpuid leaf = cpuid(ops, LEAF_PERFMON, 0);

    caps->select_bits |= PMU_SELECT_PIN_CONTROL;
    caps->features |= pmu_filter_features(caps);
    if (!field(leaf.eax, 7, 0) || field(leaf.eax, 23, 16) < LEAST_WIDTH)
        return;
    caps->version = field(leaf.eax, 7, 0);
    caps->counters = slots_of(low_bits(field(leaf.eax, 15, 8)), 0);
    caps->general_width = field(leaf.eax, 23, 16);
    caps->architectural_events = ~leaf.ebx & low_bits(field(leaf.eax, 31, 24));
    if (caps->version >= 2) {
        caps->features |= PMU_HAS_GLOBAL_CONTROL;
        identify_fixed_counters(caps, &leaf);
        identify_extended(ops, caps);
    }
    if (caps->version >= 3 && !bit(leaf.edx, PERFMON_EDX_NO_ANY_THREAD))
        caps->select_bits |= PMU_SELECT_ANY_THREAD;
    if (caps->version >= 6)
        caps->features |= PMU_HAS_V6_ADDRESSES | PMU_HAS_FULL_WIDTH_WRITE;
    else
        caps->counters &= ~PMU_V6_ONLY_SLOTS;
    if (caps->vendor == PMU_VENDOR_ZHAOXIN)
        caps->features |= PMU_HAS_FULL_WIDTH_WRITE;
    if (caps->vendor == PMU_VENDOR_INTEL)
        identify_intel_extras(ops, caps);
}

bool pmu_has_x2apic_id(const struct pmu_ops *ops)
{
    return field(cpuid(ops, LEAF_TOPOLOGY, 0).ebx, 15, 0);
}

uint32_t pmu_apic_id(const struct pmu *pmu)
{
    struct pmu_cpuid leaf;

    pmu->ops.cpuid(pmu->ops.context, pmu->has_x2apic_id ? LEAF_TOPOLOGY : LEAF_SIGNATURE, 0, &leaf);
    return pmu->has_x2apic_id ? leaf.edx : field(leaf.ebx, 31, 24);
}

void pmu_identify(const struct pmu_ops *ops, struct pmu_caps *caps)
{
    pmu_zero(caps, sizeof *caps);
    identify_vendor(ops, caps);
    identify_core(ops, caps);
    caps->select_bits = COMMON_SELECT_BITS;
    if (caps->vendor == PMU_VENDOR_AMD || caps->vendor == PMU_VENDOR_HYGON)
        identify_amd(ops, caps);
    else
        identify_architectural(ops, caps);

    if (!(caps->counters & PMU_FIXED_SLOTS))
        caps->fixed_width = 0;
    caps->usable = caps->counters | PMU_SLOT_BIT(PMU_SLOT_TSC);
    if (caps->features & PMU_HAS_APERF_MPERF)
        caps->usable |= PMU_SLOT_BIT(PMU_SLOT_MPERF);
}
