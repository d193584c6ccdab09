/* IBS op sampling (APM volume 2, "Instruction-Based Sampling"; errata as in Linux's amd/ibs.c). */
#include "internal/leaf.h"
#include "internal/precise.h"

#define LEAF_HIGHEST_EXTENDED 0x80000000u
#define LEAF_AMD_FEATURES     0x80000001u
#define LEAF_IBS              0x8000001bu
#define AMD_FEATURES_ECX_IBS  (1u << 10)

#define IBS_FLAGS_VALID     (1u << 0)
#define IBS_SAMPLES_OPS     (1u << 2)
#define IBS_HAS_COUNT       (1u << 3) /* the current count can be read and written */
#define IBS_COUNTS_OPS      (1u << 4)
#define IBS_HAS_LONG_COUNT  (1u << 6)
#define IBS_MARKS_BAD_RIP   (1u << 7)
#define IBS_HAS_ZEN4_FIELDS (1u << 11)

#define MSR_IBS_OP_CTL    0xc0011033u
#define MSR_IBS_OP_RIP    0xc0011034u
#define MSR_IBS_OP_DATA   0xc0011035u
#define MSR_IBS_OP_DATA2  0xc0011036u
#define MSR_IBS_OP_DATA3  0xc0011037u
#define MSR_IBS_DC_LINEAR 0xc0011038u
#define MSR_IBS_CONTROL   0xc001103au

#define CONTROL_LVT_OFFSET UINT64_C(0x00f)
#define CONTROL_LVT_VALID  UINT64_C(0x100)

#define CTL_MAX_COUNT      UINT64_C(0xffff) /* in sixteens */
#define CTL_ENABLE         (UINT64_C(1) << 17)
#define CTL_VALID          (UINT64_C(1) << 18)
#define CTL_COUNT_OPS      (UINT64_C(1) << 19)
#define CTL_MAX_COUNT_HIGH (UINT64_C(0x7f) << 20)
#define CTL_COUNT(control) ((control) >> 32 & 0x7ffffff)

#define DATA_TAKEN        (UINT64_C(1) << 35)
#define DATA_MISPREDICTED (UINT64_C(1) << 36)
#define DATA_BRANCH       (UINT64_C(1) << 37)
#define DATA_BAD_RIP      (UINT64_C(1) << 38)

#define DATA2_REMOTE (UINT64_C(1) << 4)
#define DATA2_OWNED  (UINT64_C(1) << 5) /* rather than modified */

#define DATA3_LOAD          (UINT64_C(1) << 0)
#define DATA3_STORE         (UINT64_C(1) << 1)
#define DATA3_L2_TLB_MISS   (UINT64_C(1) << 3)
#define DATA3_DC_MISS       (UINT64_C(1) << 7)
#define DATA3_UNCACHED      (UINT64_C(1) << 14)
#define DATA3_LOCKED        (UINT64_C(1) << 15)
#define DATA3_JOINED_A_MISS (UINT64_C(1) << 16)
#define DATA3_LINEAR_VALID  (UINT64_C(1) << 17)
#define DATA3_L2_MISS       (UINT64_C(1) << 20)
#define DATA3_PREFETCH      (UINT64_C(1) << 21)

enum {
    COUNT_STEP = 16,
    VARIATION = 64,
    LEAST_COUNT = 0x90, /* less is undefined */
    EXTENDED_LVTS = 4,
    AMD_CYCLES = 0x0076,
};

enum wanted {
    EVERY_CYCLE,
    EVERY_OP,
    BRANCHES,
    TAKEN_BRANCHES,
    MISPREDICTIONS,
    LOADS,
    STORES,
    L1_MISSES,
    L2_MISSES,
    LOADS_FROM_RAM,
};

static const char substitutes[][56] = {
    [EVERY_OP] = "ops, of which an instruction may have several",
    [L1_MISSES] = "loads and stores that missed L1, which IBS can tell",
    [L2_MISSES] = "loads and stores that missed L2, which IBS can tell",
};

/* The core's events that IBS can tell. */
static const struct pmu_ibs_event {
    struct pmu_core_range cores;
    uint8_t wanted;
    bool is_substitute;
    uint16_t code;
} events[] = {
    {CORES(K10, ZEN6), EVERY_CYCLE, false, AMD_CYCLES},
    {CORES(K10, ZEN6), EVERY_OP, true, 0x00c0},         /* instructions */
    {CORES(K10, ZEN6), EVERY_OP, false, 0x00c1},        /* ex_ret_ops */
    {CORES(K10, ZEN6), BRANCHES, false, 0x00c2},        /* ex_ret_brn */
    {CORES(K10, ZEN6), MISPREDICTIONS, false, 0x00c3},  /* ex_ret_brn_misp */
    {CORES(K10, ZEN6), TAKEN_BRANCHES, false, 0x00c4},  /* ex_ret_brn_tkn */
    {CORES(BULLDOZER, ZEN6), LOADS, false, 0x0129},     /* ls_dispatch.ld_dispatch */
    {CORES(BULLDOZER, ZEN6), STORES, false, 0x0229},    /* ls_dispatch.store_dispatch */
    {CORES(K10, JAGUAR), L1_MISSES, true, 0x0141},      /* L1-dcache-load-misses */
    {CORES(ZEN1, ZEN6), L1_MISSES, true, 0xc860},       /* the same */
    {CORES(ZEN1, ZEN6), L1_MISSES, true, 0xff60},       /* cache-references */
    {CORES(ZEN1, ZEN6), L2_MISSES, true, 0x0964},       /* cache-misses */
    {CORES(ZEN1, ZEN6), LOADS_FROM_RAM, false, 0x4843}, /* ls_dmnd_fills_from_sys, of DRAM */
};

const char *pmu_ibs_probe(struct pmu_precise *precise)
{
    struct pmu *pmu = precise->pmu;
    struct pmu_cpuid features = pmu_leaf(pmu, LEAF_AMD_FEATURES);
    uint64_t control;

    if (pmu_leaf(pmu, LEAF_HIGHEST_EXTENDED).eax >= LEAF_IBS)
        precise->ibs_features = pmu_leaf(pmu, LEAF_IBS).eax;
    if (!(precise->ibs_features & IBS_FLAGS_VALID))
        precise->ibs_features = IBS_SAMPLES_OPS;
    if (!(features.ecx & AMD_FEATURES_ECX_IBS) || !(precise->ibs_features & IBS_SAMPLES_OPS) ||
        !pmu_rdmsr(pmu, MSR_IBS_CONTROL, &control))
        return pmu->caps.hypervisor ? "the hypervisor offers no IBS"
                                    : "this CPU has no IBS, or its firmware has turned that off";
    precise->lvt_offset = control & CONTROL_LVT_OFFSET;
    if (!(control & CONTROL_LVT_VALID) || precise->lvt_offset >= EXTENDED_LVTS)
        return "firmware has given IBS no interrupt";
    precise->most_precision = 2;
    return NULL;
}

static const struct pmu_ibs_event *find_event(const struct pmu_precise *precise,
                                              const struct pmu_event *event)
{
    for (const struct pmu_ibs_event *each = events; each < events + PMU_LENGTH(events); each++)
        if (each->code == event->select && pmu_core_in(&precise->pmu->caps, each->cores) &&
            (each->wanted == EVERY_CYCLE || precise->ibs_features & IBS_COUNTS_OPS))
            return each;
    return NULL;
}

const char *pmu_ibs_adapt(const struct pmu_precise *precise, struct pmu_event *event)
{
    const struct pmu_ibs_event *found = find_event(precise, event);

    if (!found || event->slots & PMU_CLOCK_SLOTS)
        return "IBS cannot tell it: try cycles, instructions, branch-misses, cache-misses or "
               "mem-loads";
    if (found->is_substitute) {
        event->status = PMU_SUBSTITUTE;
        event->note = substitutes[found->wanted];
    }
    return NULL;
}

uint64_t pmu_ibs_clamp_period(const struct pmu_precise *precise, uint64_t period)
{
    uint64_t most = CTL_MAX_COUNT * COUNT_STEP - VARIATION;

    if (precise->ibs_features & IBS_HAS_LONG_COUNT)
        most += CTL_MAX_COUNT_HIGH;
    return period > most                      ? most
           : period < LEAST_COUNT + VARIATION ? LEAST_COUNT + VARIATION
                                              : period;
}

void pmu_ibs_set_period(struct pmu_ibs *ibs, uint64_t period)
{
    ibs->period = pmu_ibs_clamp_period(ibs->precise, period);
}

/* A period of sixteens would sample only some instructions of many a loop. */
static void choose_distance(struct pmu_ibs *ibs)
{
    ibs->random = ibs->random * 1664525 + 1013904223; /* Numerical Recipes' generator */
    ibs->distance = ibs->period - VARIATION + (ibs->random >> 16) % (2 * VARIATION + 1);
}

enum pmu_result pmu_ibs_arm(struct pmu_ibs *ibs, const struct pmu_precise *precise,
                            const struct pmu_event *event, uint64_t period, bool with_data)
{
    pmu_zero(ibs, sizeof *ibs);
    ibs->precise = precise;
    ibs->with_data = with_data;
    if (precise->facility != PMU_IBS || !(ibs->event = find_event(precise, event)))
        return PMU_ERROR_UNSUPPORTED;
    pmu_ibs_set_period(ibs, period);
    choose_distance(ibs);
    return pmu_wrmsr(precise->pmu, MSR_IBS_OP_CTL, 0) ? PMU_OK : PMU_ERROR_REJECTED;
}

static uint64_t max_count(uint64_t control)
{
    return (control & CTL_MAX_COUNT) * COUNT_STEP | (control & CTL_MAX_COUNT_HIGH);
}

void pmu_ibs_resume(struct pmu_ibs *ibs)
{
    uint64_t most = (ibs->distance + COUNT_STEP - 1) & -(uint64_t)COUNT_STEP;

    if (ibs->is_running || !ibs->event)
        return;
    most = most < LEAST_COUNT ? LEAST_COUNT : most;
    if (!(ibs->precise->ibs_features & IBS_HAS_COUNT))
        ibs->distance = most;
    ibs->control = (most / COUNT_STEP & CTL_MAX_COUNT) | (most & CTL_MAX_COUNT_HIGH) |
                   (most - ibs->distance) << 32 | CTL_ENABLE |
                   (ibs->event->wanted == EVERY_CYCLE ? 0 : CTL_COUNT_OPS);
    ibs->is_running = true;
    pmu_wrmsr(ibs->precise->pmu, MSR_IBS_OP_CTL, ibs->control);
}

static void turn_off(const struct pmu_ibs *ibs)
{
    struct pmu *pmu = ibs->precise->pmu;

    /* Erratum 420: the interrupt can stick unless the maximum is cleared first. */
    if (pmu->caps.family == 0x10)
        pmu_wrmsr(pmu, MSR_IBS_OP_CTL, CTL_ENABLE);
    pmu_wrmsr(pmu, MSR_IBS_OP_CTL, 0);
}

/* A tag stops the count by itself, and turning IBS off would lose it. */
void pmu_ibs_pause(struct pmu_ibs *ibs)
{
    uint64_t control;

    if (ibs->is_running && pmu_rdmsr(ibs->precise->pmu, MSR_IBS_OP_CTL, &control) &&
        !(control & CTL_VALID))
        pmu_ibs_stop(ibs);
}

void pmu_ibs_stop(struct pmu_ibs *ibs)
{
    uint64_t control;

    if (!__atomic_exchange_n(&ibs->is_running, false, __ATOMIC_RELAXED))
        return;
    pmu_rdmsr(ibs->precise->pmu, MSR_IBS_OP_CTL, &control);
    turn_off(ibs);
    ibs->missed = control & CTL_VALID;

    uint64_t count = CTL_COUNT(control), most = max_count(ibs->control);
    uint64_t left = ibs->missed || count >= most ? 1 : most - count;

    if (left < ibs->distance) {
        ibs->total += ibs->distance - left;
        ibs->distance = left;
    }
}

static enum pmu_place source_of_load(const struct pmu_precise *precise, uint64_t data2)
{
    static const uint8_t before_zen4[] = {
        [2] = PLACE_L3, PLACE_RAM, PLACE_REMOTE_CACHE, [7] = PLACE_IO};
    static const uint8_t from_zen4[] = {
        [1] = PLACE_L3, PLACE_REMOTE_CACHE, PLACE_RAM, [5] = PLACE_REMOTE_CACHE, [7] = PLACE_IO};
    bool is_zen4 = precise->ibs_features & IBS_HAS_ZEN4_FIELDS;
    enum pmu_place place = (is_zen4 ? from_zen4 : before_zen4)[data2 & 7];
    bool is_modified = !(data2 & DATA2_OWNED) && precise->pmu->caps.core != PMU_CORE_ZEN3;

    if (is_zen4 && data2 >> 6 & 3)
        return PLACE_BEYOND_L3;
    if (place == PLACE_RAM && data2 & DATA2_REMOTE)
        return PLACE_REMOTE_RAM;
    if (place == PLACE_L3 && is_modified)
        return PLACE_L3_MODIFIED;
    return place == PLACE_REMOTE_CACHE && is_modified ? PLACE_REMOTE_MODIFIED : place;
}

/* Erratum 1293: on these, such an op's source and L2 miss are not to be trusted. */
static bool has_false_source(const struct pmu_caps *caps, uint64_t data3)
{
    return caps->family == 0x19 && caps->model <= 0xf &&
           data3 & (DATA3_PREFETCH | DATA3_JOINED_A_MISS);
}

static enum pmu_place place_of(const struct pmu_precise *precise, uint64_t data3)
{
    const struct pmu_caps *caps = &precise->pmu->caps;
    bool tells_l2 = PMU_IS_AMONG(caps, ZEN1, ZEN6);
    enum pmu_place place = PLACE_UNKNOWN;
    uint64_t data2;

    if (data3 & DATA3_UNCACHED)
        return PLACE_UNCACHED;
    if (!(data3 & DATA3_DC_MISS))
        return PLACE_L1;
    if (has_false_source(caps, data3))
        return PLACE_FILL_BUFFER;
    if (tells_l2 && !(data3 & DATA3_L2_MISS))
        return PLACE_L2;
    if (data3 & DATA3_LOAD && pmu_rdmsr(precise->pmu, MSR_IBS_OP_DATA2, &data2))
        place = source_of_load(precise, data2);
    if (place != PLACE_UNKNOWN)
        return place;
    return data3 & DATA3_JOINED_A_MISS ? PLACE_FILL_BUFFER
           : tells_l2                  ? PLACE_BEYOND_L2
                                       : PLACE_BEYOND_L1;
}

static bool is_wanted(const struct pmu_ibs *ibs, uint64_t data, uint64_t data3)
{
    enum pmu_place place;

    switch (ibs->event->wanted) {
    case BRANCHES:
        return data & DATA_BRANCH;
    case TAKEN_BRANCHES:
        return data & DATA_BRANCH && data & DATA_TAKEN;
    case MISPREDICTIONS:
        return data & DATA_BRANCH && data & DATA_MISPREDICTED;
    case LOADS:
        return data3 & DATA3_LOAD;
    case STORES:
        return data3 & DATA3_STORE;
    case L1_MISSES:
        return data3 & DATA3_DC_MISS;
    case L2_MISSES:
        return data3 & DATA3_L2_MISS && !has_false_source(&ibs->precise->pmu->caps, data3);
    case LOADS_FROM_RAM:
        place = place_of(ibs->precise, data3);
        return place == PLACE_RAM || place == PLACE_REMOTE_RAM;
    default:
        return true;
    }
}

static void read_data(const struct pmu_ibs *ibs, uint64_t data3, struct pmu_precise_sample *sample)
{
    struct pmu_data_access access = {
        .place = place_of(ibs->precise, data3),
        .is_store = ibs->event->wanted == STORES || !(data3 & DATA3_LOAD),
        .tells_tlb = data3 & DATA3_LINEAR_VALID,
        .missed_tlb = data3 & DATA3_L2_TLB_MISS,
        .is_locked = data3 & DATA3_LOCKED,
    };

    if (data3 & DATA3_LINEAR_VALID)
        pmu_rdmsr(ibs->precise->pmu, MSR_IBS_DC_LINEAR, &sample->data_address);
    if (data3 & DATA3_LOAD && data3 & DATA3_DC_MISS)
        sample->latency = (uint16_t)(data3 >> 32);
    sample->data_source = pmu_data_source(&access);
}

enum pmu_ibs_outcome pmu_ibs_interrupt(struct pmu_ibs *ibs, struct pmu_precise_sample *sample)
{
    uint64_t control, data, data3;

    if (!ibs->is_running)
        return PMU_IBS_NOT_OURS;
    struct pmu *pmu = ibs->precise->pmu;

    if (!pmu_rdmsr(pmu, MSR_IBS_OP_CTL, &control) || !(control & CTL_VALID))
        return PMU_IBS_NOT_OURS;
    pmu_zero(sample, sizeof *sample);
    pmu_rdmsr(pmu, MSR_IBS_OP_DATA, &data);
    pmu_rdmsr(pmu, MSR_IBS_OP_DATA3, &data3);

    bool is_sample = is_wanted(ibs, data, data3) &&
                     !(ibs->precise->ibs_features & IBS_MARKS_BAD_RIP && data & DATA_BAD_RIP);

    if (is_sample)
        pmu_rdmsr(pmu, MSR_IBS_OP_RIP, &sample->ip);
    if (is_sample && ibs->with_data && data3 & (DATA3_LOAD | DATA3_STORE))
        read_data(ibs, data3, sample);
    turn_off(ibs);
    ibs->is_running = false;
    ibs->tags++;
    ibs->total += ibs->distance;
    choose_distance(ibs);
    return is_sample ? PMU_IBS_SAMPLE : PMU_IBS_OTHER_OP;
}
