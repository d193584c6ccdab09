/*
 * Whether a core has PEBS, and for which events on which counters: as in Intel's lists, and in
 * Linux's arch/x86/events/intel/ds.c and core.c.
 */
#include "internal/leaf.h"
#include "internal/precise.h"

#define LEAF_FEATURES            1u
#define FEATURES_ECX_DTES64      (1u << 2)
#define FEATURES_EDX_DEBUG_STORE (1u << 21)
#define MSR_MICROCODE_REVISION   0x08bu
#define MISC_ENABLE_NO_PEBS      (UINT64_C(1) << 12)
#define CAPABILITIES_FORMAT(all) ((unsigned)((all) >> 8) & 0xf)
#define CAPABILITIES_BASELINE    (UINT64_C(1) << 14)

/* Cycles in which fewer than 16 retire, which is all of them. */
#define EVERY_CYCLE (PMU_SELECT_INVERT | UINT64_C(16) << PMU_SELECT_THRESHOLD_SHIFT)

enum {
    FORMAT_WITH_EVENTING_IP = 2,
    FIRST_ADAPTIVE_FORMAT = 4,
    LAST_KNOWN_FORMAT = 6,
    MEROM = 0x0f,
    EVENLY = 3, /* the precision of :ppp */
    LEAST_EVEN_PERIOD = 128,

    CYCLES = 0x003c,
    INSTRUCTIONS = 0x00c0,
    INSTRUCTIONS_EVENLY = 0x01c0, /* inst_retired.prec_dist */
    MICRO_OPS = 0x01c2,
    FIXED_INSTRUCTIONS = 0x0100,
    FIXED_CYCLES = 0x0200,
    OFF_CORE = 0x2a,
    OTHER_OFF_CORE = 0x2b,
};

/* Sandy Bridge's PEBS is broken before these revisions, and on other steppings. */
static const struct {
    uint8_t model, stepping;
    uint16_t revision;
} mending_microcode[] = {{0x2a, 7, 0x028}, {0x2d, 6, 0x618}, {0x2d, 7, 0x70c}};

static bool lacks_microcode(struct pmu *pmu)
{
    uint64_t signature;

    if (pmu->caps.core != PMU_CORE_SANDY_BRIDGE)
        return false;
    pmu_rdmsr(pmu, MSR_MICROCODE_REVISION, &signature);
    for (size_t i = 0; i < PMU_LENGTH(mending_microcode); i++)
        if (mending_microcode[i].model == pmu->caps.model &&
            mending_microcode[i].stepping == pmu->caps.stepping)
            return signature >> 32 < mending_microcode[i].revision;
    return true;
}

static unsigned most_precision(const struct pmu_precise *precise)
{
    const struct pmu_caps *caps = &precise->pmu->caps;

    if (precise->format < FORMAT_WITH_EVENTING_IP)
        return 1;
    return PMU_IS_AMONG(caps, HASWELL, COYOTE_COVE) || PMU_IS_AMONG(caps, GOLDMONT, ARCTIC_WOLF)
               ? EVENLY
               : 2;
}

const char *pmu_pebs_probe(struct pmu_precise *precise)
{
    struct pmu *pmu = precise->pmu;
    const struct pmu_caps *caps = &pmu->caps;
    struct pmu_cpuid features = pmu_leaf(pmu, LEAF_FEATURES);
    uint64_t misc, capabilities;

    if (caps->vendor != PMU_VENDOR_INTEL || !(caps->features & PMU_HAS_GLOBAL_CONTROL) ||
        !(features.edx & FEATURES_EDX_DEBUG_STORE) || !(features.ecx & FEATURES_ECX_DTES64) ||
        !pmu_rdmsr(pmu, PMU_MSR_MISC_ENABLE, &misc) || misc & MISC_ENABLE_NO_PEBS ||
        !pmu_rdmsr(pmu, PMU_MSR_PERF_CAPABILITIES, &capabilities))
        return caps->hypervisor ? "the hypervisor offers no PEBS" : "this CPU has no PEBS";
    if (caps->family == 6 && caps->model == MEROM)
        return "this CPU's PEBS is unreliable (errata AJ67 to AJ69 and AJ106)";
    if (lacks_microcode(pmu))
        return "this CPU's PEBS needs newer microcode: update the firmware";
    precise->format = CAPABILITIES_FORMAT(capabilities);
    if (precise->format > LAST_KNOWN_FORMAT)
        return "this CPU's PEBS records have a format that is not known here";
    precise->is_adaptive =
        precise->format >= FIRST_ADAPTIVE_FORMAT && capabilities & CAPABILITIES_BASELINE;
    precise->most_precision = most_precision(precise);
    return NULL;
}

enum note {
    SAME_COUNT,
    LAST_LEVEL_LOADS,
    L2_LOADS,
    L1_LOADS,
};

static const char notes[][64] = {
    [LAST_LEVEL_LOADS] = "retired loads that missed the last cache, which PEBS can tell",
    [L2_LOADS] = "retired loads that missed L2, which PEBS can tell",
    [L1_LOADS] = "retired loads that missed L1, which PEBS can tell",
};

/* Events at retirement that stand in for others. The first row that fits is taken. */
static const struct alias {
    struct pmu_core_range cores;
    uint8_t least_precision, note;
    uint32_t code, select;
} aliases[] = {
    {CORES(HASWELL, SKYLAKE), EVENLY, SAME_COUNT, CYCLES, INSTRUCTIONS_EVENLY | EVERY_CYCLE},
    {CORES(SANDY_BRIDGE, BROADWELL), 1, SAME_COUNT, CYCLES, MICRO_OPS | EVERY_CYCLE},
    {CORES(CORE2, SKYLAKE), 1, SAME_COUNT, CYCLES, INSTRUCTIONS | EVERY_CYCLE},
    {CORES(BONNELL, KNIGHTS_LANDING), 1, SAME_COUNT, CYCLES, INSTRUCTIONS | EVERY_CYCLE},
    {CORES(SANDY_BRIDGE, SKYLAKE), 1, SAME_COUNT, INSTRUCTIONS, INSTRUCTIONS_EVENLY},
    {CORES(NEHALEM, SKYLAKE), 1, SAME_COUNT, 0x00c4,
     0x04c4}, /* br_inst_retired.all_branches_pebs */
    {CORES(WESTMERE, SKYLAKE), 1, SAME_COUNT, 0x00c5, 0x04c5}, /* and br_misp_retired's */
    /* cache-misses */
    {CORE(CORE2), 1, LAST_LEVEL_LOADS, 0x412e, 0x04cb},              /* mem_load_retired.l2_miss */
    {CORES(NEHALEM, WESTMERE), 1, LAST_LEVEL_LOADS, 0x412e, 0x10cb}, /* mem_load_retired.llc_miss */
    {CORE(SANDY_BRIDGE), 1, LAST_LEVEL_LOADS, 0x412e,
     0x02d4}, /* mem_load_uops_misc_retired.llc_miss */
    {CORES(IVY_BRIDGE, LION_COVE), 1, LAST_LEVEL_LOADS, 0x412e,
     0x20d1},                                             /* mem_load_retired.l3_miss */
    {CORE(BONNELL), 1, LAST_LEVEL_LOADS, 0x412e, 0x02cb}, /* mem_load_retired.l2_miss */
    {CORES(SILVERMONT, KNIGHTS_LANDING), 1, L2_LOADS, 0x412e,
     0x0404}, /* mem_uops_retired.l2_miss_loads */
    {CORES(GOLDMONT, GRACEMONT), 1, LAST_LEVEL_LOADS, 0x412e,
     0x80d1},                                                  /* mem_load_uops_retired.dram_hit */
    {CORES(CRESTMONT, DARKMONT), 1, L2_LOADS, 0x412e, 0x80d1}, /* mem_load_uops_retired.l2_miss */
    /* cache-references and L1-dcache-load-misses */
    {CORES(IVY_BRIDGE, LION_COVE), 1, L2_LOADS, 0x4f2e, 0x10d1}, /* mem_load_retired.l2_miss */
    {CORES(IVY_BRIDGE, ICE_LAKE), 1, L1_LOADS, 0x0151, 0x08d1},  /* mem_load_retired.l1_miss */
    {CORES(GOLDEN_COVE, LION_COVE), 1, L1_LOADS, 0xe124, 0x08d1},
};

static void take_alias(const struct pmu_caps *caps, struct pmu_event *event)
{
    uint64_t code = event->select == FIXED_CYCLES         ? CYCLES
                    : event->select == FIXED_INSTRUCTIONS ? INSTRUCTIONS
                                                          : event->select;
    enum pmu_generic generic = event->generic;
    unsigned precision = event->precision;

    for (const struct alias *each = aliases; each < aliases + PMU_LENGTH(aliases); each++) {
        if (each->code != code || precision < each->least_precision ||
            !pmu_core_in(caps, each->cores))
            continue;
        pmu_event_raw(caps, each->select, event->rings, event);
        event->generic = generic;
        event->precision = precision;
        if (each->note != SAME_COUNT && event->status == PMU_COUNTED) {
            event->status = PMU_SUBSTITUTE;
            event->note = notes[each->note];
        }
        return;
    }
}

/* Before extended PEBS, these events alone make records, and only on these counters. */
static const struct {
    struct pmu_core_range cores;
    uint8_t first, last, counters;
} classic_events[] = {
    {CORE(CORE2), 0xc0, 0xc1, 0x1},
    {CORE(CORE2), 0xc5, 0xc5, 0x1},
    {CORE(CORE2), 0xc7, 0xc7, 0x1},
    {CORE(CORE2), 0xcb, 0xcb, 0x1},
    {CORES(NEHALEM, WESTMERE), 0x0b, 0x0c, 0xf},
    {CORES(NEHALEM, WESTMERE), 0x0f, 0x0f, 0xf},
    {CORES(NEHALEM, WESTMERE), 0xc0, 0xcb, 0xf},
    {CORES(NEHALEM, WESTMERE), 0xf7, 0xf7, 0xf},
    {CORES(SANDY_BRIDGE, SKYLAKE), 0xc0, 0xd4, 0xf},
    {CORES(BONNELL, GOLDMONT), 0x01, 0xff, 0x1},
    {CORE(UNKNOWN), 0xc0, 0xd4, 0x1},
};

static bool is_extended(const struct pmu_precise *precise)
{
    return precise->format >= FIRST_ADAPTIVE_FORMAT ||
           precise->pmu->caps.core == PMU_CORE_GOLDMONT_PLUS;
}

static uint32_t capable_slots(const struct pmu_precise *precise, uint64_t select)
{
    const struct pmu_caps *caps = &precise->pmu->caps;
    unsigned code = select & PMU_SELECT_EVENT;

    if (!is_extended(precise)) {
        for (size_t i = 0; i < PMU_LENGTH(classic_events); i++)
            if (pmu_core_in(caps, classic_events[i].cores) && code >= classic_events[i].first &&
                code <= classic_events[i].last)
                return classic_events[i].counters;
        return 0;
    }
    /* KVM can offer the adaptive format without the baseline, and so without the fixed counters. */
    uint32_t slots = precise->is_adaptive || precise->format < FIRST_ADAPTIVE_FORMAT
                         ? PMU_COUNTER_SLOTS
                         : PMU_GENERAL_SLOTS;

    if (PMU_IS_AMONG(caps, GOLDEN_COVE, REDWOOD_COVE) && code == INSTRUCTIONS)
        return slots & ~PMU_SLOT_BIT(0);
    if (PMU_IS_AMONG(caps, LION_COVE, COYOTE_COVE) && (code == OFF_CORE || code == OTHER_OFF_CORE))
        return PMU_SLOT_BIT(0);
    return slots;
}

/* Those whose samples are not shadowed by the one before. */
static uint32_t even_slots(const struct pmu_caps *caps, const struct pmu_event *event)
{
    bool is_instructions = event->slots & PMU_FIXED_BIT(0);

    if (PMU_IS_AMONG(caps, ICE_LAKE, COYOTE_COVE) && is_instructions)
        return PMU_FIXED_BIT(0);
    if (PMU_IS_AMONG(caps, CRESTMONT, ARCTIC_WOLF))
        return PMU_SLOT_BIT(0) | PMU_SLOT_BIT(1) | PMU_FIXED_BIT(0);
    if (PMU_IS_AMONG(caps, TREMONT, GRACEMONT))
        return PMU_SLOT_BIT(0) | PMU_FIXED_BIT(0);
    if (PMU_IS_AMONG(caps, GOLDEN_COVE, COYOTE_COVE) || caps->core == PMU_CORE_GOLDMONT_PLUS)
        return PMU_SLOT_BIT(0);
    return PMU_COUNTER_SLOTS;
}

static bool is_at_retirement(const struct pmu_event *event)
{
    unsigned code = event->select & PMU_SELECT_EVENT;

    return (code >= 0xc0 && code <= 0xd6) || event->generic == PMU_CYCLES ||
           event->slots & PMU_FIXED_SLOTS;
}

const char *pmu_pebs_adapt(const struct pmu_precise *precise, struct pmu_event *event)
{
    const struct pmu_caps *caps = &precise->pmu->caps;

    take_alias(caps, event);
    if (event->status == PMU_NOT_SUPPORTED)
        return event->note;
    if (is_extended(precise) && !is_at_retirement(event) && !event->note)
        event->note = "it is no event at retirement, so its samples are only near their cause";
    event->slots &= capable_slots(precise, event->select);
    if (!event->slots)
        return "this CPU's PEBS cannot sample it: try an event with `retired` in its name";
    if (event->precision == EVENLY)
        event->slots &= even_slots(caps, event);
    return event->slots ? NULL : "the counter that :ppp needs cannot count it: use :pp";
}

uint64_t pmu_pebs_clamp_period(const struct pmu_precise *precise, const struct pmu_event *event,
                               uint64_t period)
{
    const struct pmu_caps *caps = &precise->pmu->caps;
    bool has_limit =
        PMU_IS_AMONG(caps, GOLDEN_COVE, COYOTE_COVE) || PMU_IS_AMONG(caps, GRACEMONT, ARCTIC_WOLF);
    uint64_t least = has_limit && event->precision == EVENLY ? LEAST_EVEN_PERIOD : 1;

    /* The limits are the counter's, and the record is of the event after its overflow. */
    return pmu_clamp_period(caps, event, period > least ? period - 1 : least) + 1;
}
