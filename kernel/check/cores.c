#include "kernel/check/cores.h"

#define SIGNATURE(family, model) ((family) << 8 | (model))
#define CORE_TYPE_ATOM           0x20
#define HYGON_FAMILY             0x18

/* BR_INST_RETIRED.CONDITIONAL, .COND and .JCC, which are the events that rr counts. */
#define CONDITIONAL_TO_COMET_LAKE 0x01c4
#define CONDITIONAL_FROM_ICE_LAKE 0x11c4
#define CONDITIONAL_OF_ATOMS      0x7ec4

/* Family 6, by Linux's arch/x86/include/asm/intel-family.h. Each list ends with 0. */
static const uint8_t nehalem_to_comet_lake[] = {
    0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45,
    0x46, 0x3d, 0x47, 0x4f, 0x56, 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6, 0x66, 0};
/* Lion Cove's event needs a second unit mask, which no hypervisor offers yet. */
static const uint8_t ice_lake_to_meteor_lake[] = {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0x9d,
                                                  0xa7, 0x8f, 0xcf, 0xad, 0xae, 0x97, 0x9a,
                                                  0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5, 0};
static const uint8_t atoms_from_silvermont[] = {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75,
                                                0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c,
                                                0xbe, 0xaf, 0xb6, 0xdd, 0};

/* Family 17h. */
static const uint8_t zen_1[] = {0x01, 0x08, 0x11, 0x18, 0x20, 0};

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
    {SIGNATURE(0x17, 0), ~0u, EVENT_CONDITIONAL, 0xd1},
    {SIGNATURE(0x17, 0), ~0u, EVENT_SPECULATED_LOCKS, 0x0825},
    {SIGNATURE(0x17, 0x30), SIGNATURE(0x17, 0xff), EVENT_SMIS, 0x2b},
    {SIGNATURE(0x19, 0), ~0u, EVENT_SMIS, 0x2b},
    {SIGNATURE(0x19, 0x10), SIGNATURE(0x19, 0x1f), EVENT_REFERENCE, 0x100000120},
    {SIGNATURE(0x19, 0x60), ~0u, EVENT_REFERENCE, 0x100000120},
};

bool cores_include(const uint8_t *models, const struct tested_pmu *pmu)
{
    while (*models && *models != pmu->model)
        models++;
    return *models;
}

static void describe_intel(struct tested_pmu *pmu)
{
    static const uint8_t broadwell[] = {0x3d, 0x47, 0x4f, 0x56, 0};

    if (pmu->core_type >> 24 == CORE_TYPE_ATOM || cores_include(atoms_from_silvermont, pmu)) {
        pmu->features |= IS_ATOM;
        pmu->codes[EVENT_CONDITIONAL] = CONDITIONAL_OF_ATOMS;
    } else if (cores_include(nehalem_to_comet_lake, pmu)) {
        pmu->codes[EVENT_CONDITIONAL] = CONDITIONAL_TO_COMET_LAKE;
    } else if (cores_include(ice_lake_to_meteor_lake, pmu)) {
        pmu->codes[EVENT_CONDITIONAL] = CONDITIONAL_FROM_ICE_LAKE;
    }
    if (cores_include(broadwell, pmu))
        pmu->features |= IS_BROADWELL;
}

/* Hygon's cores are Zen 1's. */
static void describe_amd(struct tested_pmu *pmu)
{
    unsigned signature = SIGNATURE(pmu->family, pmu->model);

    if (pmu->family == 0x17 || pmu->family == HYGON_FAMILY)
        pmu->features |= IS_ZEN_1_OR_2;
    if ((pmu->family == 0x17 && cores_include(zen_1, pmu)) || pmu->family == HYGON_FAMILY)
        pmu->features |= IS_ZEN_1;
    for (unsigned i = 0; i < COUNT_OF(amd_codes); i++)
        if (signature >= amd_codes[i].first && signature <= amd_codes[i].last)
            pmu->codes[amd_codes[i].event] = amd_codes[i].code;
}

void cores_describe(struct tested_pmu *pmu)
{
    if (tested_pmu_has(pmu, HAS_AMD))
        describe_amd(pmu);
    else if (tested_pmu_has(pmu, HAS_INTEL) && pmu->family == 6)
        describe_intel(pmu);
}
