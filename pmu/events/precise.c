/* perf's names for events that only PEBS or IBS can sample. */
#include "internal/parser.h"

/* On AMD these are core events that extra/precise.h finds among the ops that IBS tags. */
enum {
    AMD_CYCLES = 0x0076,
    AMD_RETIRED_OPS = 0x00c1,
    AMD_FILLS_FROM_DRAM = 0x4843,
    AMD_DISPATCHED_LOADS = 0x0129,
    AMD_DISPATCHED_STORES = 0x0229,
    SHORTEST_LATENCY = 3, /* as Linux has it */
};

/* 0 where the core has none. */
static const struct {
    struct pmu_core_range cores;
    uint16_t loads, stores;
} memory_events[] = {
    {CORES(NEHALEM, WESTMERE), 0x100b, 0}, /* mem_inst_retired.latency_above_threshold */
    {CORES(SANDY_BRIDGE, IVY_BRIDGE), 0x01cd,
     0x02cd},                                   /* mem_trans_retired.load_latency, .precise_store */
    {CORES(HASWELL, ICE_LAKE), 0x01cd, 0x82d0}, /* and mem_inst_retired.all_stores */
    {CORES(GOLDEN_COVE, COYOTE_COVE), 0x01cd, 0x02cd}, /* and mem_trans_retired.store_sample */
    {CORES(GOLDMONT, TREMONT), 0x81d0, 0x82d0},        /* mem_uops_retired.all_loads, .all_stores */
    {CORES(GRACEMONT, ARCTIC_WOLF), 0x05d0, 0x06d0},   /* its .load_latency and .store_latency */
    {CORES(BULLDOZER, ZEN6), AMD_DISPATCHED_LOADS, AMD_DISPATCHED_STORES},
};

bool pmu_apply_memory_event(const struct pmu_caps *caps, struct pmu_span name,
                            struct pmu_spec *spec)
{
    int which = pmu_word_index(name, "mem-loads mem-stores");
    struct pmu_event event;

    if (which < 0)
        return false;
    for (size_t i = 0; i < PMU_LENGTH(memory_events); i++)
        if (pmu_core_in(caps, memory_events[i].cores))
            spec->select = which ? memory_events[i].stores : memory_events[i].loads;
    if (!spec->select)
        spec->unsupported = "neither PEBS nor IBS samples such accesses on this CPU";
    pmu_event_raw(caps, spec->select, PMU_RING_ALL, &event);
    spec->extra = event.precision ? SHORTEST_LATENCY : 0;
    spec->needs_precision = true;
    return true;
}

bool pmu_apply_ibs_term(const struct pmu_caps *caps, struct pmu_span term, struct pmu_spec *spec)
{
    struct pmu_span key = pmu_span_before(term, "=");
    int which = pmu_word_index(key, "cnt_ctl l3missonly");
    uint64_t value = 1;

    if (pmu_span_empty(term)) {
        spec->select = AMD_CYCLES;
        spec->needs_precision = true;
        if (!(caps->features & PMU_HAS_AMD_REGISTERS))
            spec->unsupported = "only AMD has IBS: use cycles:p";
        return true;
    }
    if (which < 0 ||
        (key.end < term.end &&
         !pmu_span_number((struct pmu_span){key.end + 1, term.end}, 10, &value)) ||
        value > 1)
        return false;
    if (value && spec->select != AMD_FILLS_FROM_DRAM)
        spec->select = which ? AMD_FILLS_FROM_DRAM : AMD_RETIRED_OPS;
    return true;
}
