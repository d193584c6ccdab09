/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CPUID. The core's description gives the identity and the PMU's leaves and limits the features;
 * QEMU gives the rest, the topology among it.
 */
#include "qemu/osdep.h"

#include "hw/i386/apic.h"
#include "qemu/timer.h"

#include "hooks.h"
#include "pmu.h"

#define HYPERVISOR_BASE      0x40000000
#define HYPERVISOR_TIMING    0x40000010
#define CRYSTAL_LEAF         0x15
#define EXTENDED_BASE        0x80000000
#define SLOWEST_APIC_TICK_NS 1000
#define CAPPED_LIMIT         2

/* Words whose features QEMU implements, and the bits in them that the model implements instead. */
static const struct FeatureRow {
    FeatureWord word;
    uint32_t leaf, subleaf;
    uint32_t offset; /* of the register in a Leaf */
    uint32_t modelled;
} feature_rows[] = {
    {FEAT_1_EDX, 1, 0, offsetof(Leaf, edx), CPUID_DTS},
    {FEAT_1_ECX, 1, 0, offsetof(Leaf, ecx), CPUID_EXT_PDCM | CPUID_EXT_EST | CPUID_EXT_DTES64},
    {FEAT_6_EAX, 6, 0, offsetof(Leaf, eax),
     CPUID_6_EAX_TURBO | CPUID_6_EAX_HWP | CPUID_6_EAX_HWP_EPP},
    /* A CPU may ignore HLE's prefixes, as QEMU does. */
    {FEAT_7_0_EBX, 7, 0, offsetof(Leaf, ebx), CPUID_7_0_EBX_HLE},
    {FEAT_7_0_ECX, 7, 0, offsetof(Leaf, ecx)},
    /* RTM always aborts, TSX force-abort, hybrid, the prediction barrier, branch records */
    {FEAT_7_0_EDX, 7, 0, offsetof(Leaf, edx),
     BIT(11) | BIT(13) | BIT(15) | CPUID_7_0_EDX_SPEC_CTRL | CPUID_7_0_EDX_ARCH_LBR},
    {FEAT_7_1_EAX, 7, 1, offsetof(Leaf, eax), BIT(8) /* leaf 0x23 is valid */},
    {FEAT_8000_0001_EDX, 0x80000001, 0, offsetof(Leaf, edx)},
    {FEAT_8000_0001_ECX, 0x80000001, 0, offsetof(Leaf, ecx),
     CPUID_EXT3_TOPOEXT | CPUID_EXT3_PERFCORE | CPUID_EXT3_PERF_L3 | CPUID_EXT3_IBS},
    {FEAT_8000_0007_EDX, 0x80000007, 0, offsetof(Leaf, edx),
     CPUID_APM_INVTSC | CPUID_APM_HW_PSTATE | CPUID_APM_BOOST | CPUID_APM_RAPL},
    {FEAT_8000_0008_EBX, 0x80000008, 0, offsetof(Leaf, ebx),
     CPUID_8000_0008_EBX_IBPB | CPUID_8000_0008_EBX_CPPC},
};

static uint32_t *word_in(Leaf *leaf, const struct FeatureRow *row)
{
    return (uint32_t *)((char *)leaf + row->offset);
}

static uint32_t limit_of(const Core *core, uint32_t leaf)
{
    return core_leaf(core, leaf & EXTENDED_BASE, 0).eax;
}

static uint32_t allowed_features(const Core *core, const struct FeatureRow *row)
{
    Leaf described = core_leaf(core, row->leaf, row->subleaf);

    if (row->leaf > limit_of(core, row->leaf)) {
        return 0;
    }
    return core_find_leaf(core, row->leaf, 0) ? *word_in(&described, row) : UINT32_MAX;
}

void cpuid_set_apic_rate(const Pmu *pmu)
{
    const Core *core = pmu->core;
    Leaf ratio = core_leaf(core, CRYSTAL_LEAF, 0);

    if (pmu->has_told_rates && ratio.eax && ratio.ebx) {
        double crystal_khz = (double)core->tsc_khz * ratio.eax / ratio.ebx;

        apic_tick_ns = CLAMP(SCALE_MS / crystal_khz + 0.5, 1, SLOWEST_APIC_TICK_NS);
    }
}

void cpuid_configure(X86CPU *cpu, const Core *core)
{
    CPUX86State *env = &cpu->env;
    Leaf vendor = core_leaf(core, 0, 0);

    env->cpuid_vendor1 = vendor.ebx;
    env->cpuid_vendor2 = vendor.edx;
    env->cpuid_vendor3 = vendor.ecx;
    env->cpuid_version = core_leaf(core, 1, 0).eax;
    env->cpuid_level = limit_of(core, 0);
    env->cpuid_xlevel = limit_of(core, EXTENDED_BASE);
    env->cpuid_level_func7 = core_leaf(core, 7, 0).eax;
    /* QEMU's `max` CPU, which ours extends, turns on every feature that the user has not set. */
    for (size_t i = 0; i < ARRAY_SIZE(feature_rows); i++) {
        env->user_features[feature_rows[i].word] |= ~allowed_features(core, &feature_rows[i]);
    }
}

static Leaf ask_qemu(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
    Leaf answer = {0};

    cpu_x86_cpuid(env, leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
    return answer;
}

static Leaf hypervisor_leaf(CPUX86State *env, const Core *core, uint32_t leaf)
{
    Leaf answer = core_leaf(core, leaf, 0);

    if (leaf == HYPERVISOR_BASE) {
        answer = ask_qemu(env, leaf, 0);
        answer.eax = HYPERVISOR_TIMING;
    } else if (leaf == HYPERVISOR_TIMING) {
        answer = (Leaf){.eax = core->tsc_khz, .ebx = SCALE_MS / apic_tick_ns};
    }
    return answer;
}

static Leaf valid_leaf(CPUX86State *env, const Core *core, uint32_t leaf, uint32_t subleaf)
{
    Leaf answer = ask_qemu(env, leaf, subleaf);
    uint32_t described_subleaf = leaf == 7 || leaf == 0x23 ? subleaf : 0;
    const Leaf *found = core_find_leaf(core, leaf, described_subleaf);
    bool has_features = false;

    if (!found) {
        return answer;
    }
    Leaf described = *found;

    for (size_t i = 0; i < ARRAY_SIZE(feature_rows); i++) {
        const struct FeatureRow *row = &feature_rows[i];

        has_features |= row->leaf == leaf;
        if (row->leaf == leaf && row->subleaf == described_subleaf) {
            *word_in(&answer, row) |= *word_in(&described, row) & row->modelled;
        }
    }
    if (leaf == 6) {
        answer.ecx |= described.ecx & 1; /* APERF and MPERF */
    }
    return has_features ? answer : described;
}

static Leaf answer_leaf(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
    const Core *core = pmu_of(env)->core;
    bool is_capped = env->msr_ia32_misc_enable & MISC_ENABLE_LIMIT_CPUID;
    uint32_t basic_limit = is_capped ? CAPPED_LIMIT : limit_of(core, 0);

    if ((leaf & 0xffff0000) == HYPERVISOR_BASE) {
        return hypervisor_leaf(env, core, leaf);
    }
    if (leaf > (leaf & EXTENDED_BASE ? limit_of(core, leaf) : basic_limit)) {
        /* Intel repeats its highest basic leaf, a trap for software that skips the comparison. */
        return core_is_amd(core) ? (Leaf){0} : valid_leaf(env, core, basic_limit, subleaf);
    }
    Leaf answer = valid_leaf(env, core, leaf, subleaf);

    if (leaf == 0) {
        answer.eax = basic_limit;
    }
    return answer;
}

void pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
               uint32_t *ecx, uint32_t *edx)
{
    if (leaf == CRYSTAL_LEAF || leaf == HYPERVISOR_TIMING) {
        pmu_of(env)->has_told_rates = true;
        cpuid_set_apic_rate(pmu_of(env));
    }
    Leaf answer = answer_leaf(env, leaf, subleaf);

    if (leaf == 0xa) {
        answer.eax ^= defect_number(pmu_of(env), DEFECT_LEAF_A, 0);
    }
    defects_at_cpuid(pmu_of(env));
    *eax = answer.eax;
    *ebx = answer.ebx;
    *ecx = answer.ecx;
    *edx = answer.edx;
}
