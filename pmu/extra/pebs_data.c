/* What a PEBS record says of an access: the SDM's tables of "Data Source Encoding", by core. */
#include "internal/precise.h"

enum {
    FORMAT_WITH_DATA = 1,
    MEMORY_INSTRUCTIONS = 0xd0,
    LOADS_BY_LEVEL = 0xd1,
    LAST_LOAD_EVENT = 0xd4,
    STORE_SAMPLE = 0x02cd,
    ATOM_STORE_LATENCY = 0x06d0,
    UMASK_LOADS = 0x0100,
    UMASK_STORES = 0x0200,
    NO_BIT = 63, /* of a source word: never set */
    ENCODINGS = 0x12,
};

#define L1_TO_L3 PLACE_BEYOND_L3, PLACE_L1, PLACE_FILL_BUFFER, PLACE_L2, PLACE_L3
#define DEVICES  PLACE_IO, PLACE_UNCACHED

/* A core with no row has no load latency, or one whose source is not known here. */
static const struct encoding {
    struct pmu_core_range cores;
    uint8_t place_mask, tlb_miss_bit, lock_bit;
    uint8_t places[ENCODINGS];
} encodings[] = {
    {CORES(NEHALEM, WESTMERE),
     0x0f,
     NO_BIT,
     NO_BIT,
     {L1_TO_L3, PLACE_L3_SNOOP_HIT, PLACE_L3_MODIFIED, PLACE_L3_MODIFIED, PLACE_REMOTE_CACHE,
      PLACE_REMOTE_MODIFIED, PLACE_RAM, PLACE_REMOTE_RAM, PLACE_RAM, PLACE_REMOTE_RAM, DEVICES}},
    {CORES(SANDY_BRIDGE, BROADWELL),
     0x0f,
     4,
     5,
     {L1_TO_L3, PLACE_L3_SNOOP_MISS, PLACE_L3_SNOOP_HIT, PLACE_L3_MODIFIED, PLACE_REMOTE_CACHE,
      PLACE_REMOTE_MODIFIED, PLACE_RAM, PLACE_REMOTE_RAM, PLACE_RAM, PLACE_REMOTE_RAM, DEVICES}},
    {CORES(SKYLAKE, REDWOOD_COVE),
     0x0f,
     4,
     5,
     {L1_TO_L3, PLACE_L3_SNOOP_MISS, PLACE_L3_SNOOP_HIT, PLACE_L3_MODIFIED, PLACE_L4, PLACE_L4,
      PLACE_RAM, PLACE_REMOTE_RAM, PLACE_REMOTE_CACHE, PLACE_REMOTE_MODIFIED, DEVICES}},
    {CORES(LION_COVE, COUGAR_COVE),
     0xff,
     10,
     11,
     {PLACE_BEYOND_L3, PLACE_L1, PLACE_L1, PLACE_FILL_BUFFER, [0x05] = PLACE_L2,
      PLACE_BEYOND_L2, [0x08] = PLACE_L3, [0x0c] = PLACE_L3_FORWARDED,
      PLACE_L3_MODIFIED, [0x0f] = PLACE_REMOTE_MODIFIED, PLACE_L4, PLACE_RAM}},
    {CORE(GRACEMONT),
     0x0f,
     5,
     4,
     {L1_TO_L3, PLACE_L3_SNOOP_HIT, PLACE_L3_MODIFIED, PLACE_L3_MODIFIED, PLACE_L3_FORWARDED,
      PLACE_REMOTE_MODIFIED, PLACE_RAM, PLACE_REMOTE_RAM, PLACE_RAM, PLACE_REMOTE_RAM, DEVICES}},
    {CORES(CRESTMONT, DARKMONT),
     0x0f,
     6,
     5,
     {L1_TO_L3, PLACE_L3_SNOOP_MISS, PLACE_L3_SNOOP_HIT, PLACE_L3_FORWARDED, PLACE_L3_MODIFIED,
      PLACE_REMOTE_MODIFIED, PLACE_RAM, PLACE_REMOTE_RAM, PLACE_REMOTE_CACHE, PLACE_REMOTE_MODIFIED,
      DEVICES}},
};

/* What the unit masks of event 0xD1 imply. */
static const struct {
    struct pmu_core_range cores;
    uint8_t unit_mask, place;
} implied_places[] = {
    {CORES(HASWELL, LION_COVE), 0x01, PLACE_L1},
    {CORES(HASWELL, LION_COVE), 0x02, PLACE_L2},
    {CORES(HASWELL, LION_COVE), 0x04, PLACE_L3},
    {CORES(HASWELL, LION_COVE), 0x08, PLACE_BEYOND_L1},
    {CORES(HASWELL, LION_COVE), 0x10, PLACE_BEYOND_L2},
    {CORES(HASWELL, LION_COVE), 0x20, PLACE_BEYOND_L3},
    {CORES(GOLDMONT, DARKMONT), 0x01, PLACE_L1},
    {CORES(GOLDMONT, DARKMONT), 0x02, PLACE_L2},
    {CORES(GOLDMONT, GRACEMONT), 0x80, PLACE_RAM},
    {CORES(CRESTMONT, DARKMONT), 0x80, PLACE_BEYOND_L2},
};

static unsigned code_of(const struct pmu_event *event)
{
    return event->select & PMU_SELECT_CODE;
}

bool pmu_pebs_is_precise_store(const struct pmu_caps *caps, const struct pmu_event *event)
{
    return PMU_IS_AMONG(caps, SANDY_BRIDGE, IVY_BRIDGE) && code_of(event) == STORE_SAMPLE;
}

static bool is_store_latency(const struct pmu_caps *caps, const struct pmu_event *event)
{
    return (PMU_IS_AMONG(caps, GOLDEN_COVE, COYOTE_COVE) && code_of(event) == STORE_SAMPLE) ||
           (PMU_IS_AMONG(caps, GRACEMONT, ARCTIC_WOLF) && code_of(event) == ATOM_STORE_LATENCY);
}

enum pmu_data pmu_pebs_data(const struct pmu_precise *precise, const struct pmu_event *event)
{
    const struct pmu_caps *caps = &precise->pmu->caps;
    unsigned code = event->select & PMU_SELECT_EVENT;
    bool has_addresses =
        PMU_IS_AMONG(caps, HASWELL, COYOTE_COVE) || PMU_IS_AMONG(caps, GOLDMONT, ARCTIC_WOLF);

    if (precise->format < FORMAT_WITH_DATA || (precise->format > 3 && !precise->is_adaptive))
        return PMU_NO_DATA;
    if (event->extra_msr == PMU_MSR_PEBS_LD_LAT || is_store_latency(caps, event))
        return PMU_DATA_IN_FULL;
    if (pmu_pebs_is_precise_store(caps, event) ||
        (has_addresses && code >= MEMORY_INSTRUCTIONS && code <= LAST_LOAD_EVENT))
        return PMU_DATA_ADDRESS;
    return PMU_NO_DATA;
}

static void decode_source(const struct pmu_caps *caps, uint64_t source,
                          struct pmu_data_access *access)
{
    for (const struct encoding *each = encodings; each < encodings + PMU_LENGTH(encodings);
         each++) {
        unsigned code = source & each->place_mask;

        if (!pmu_core_in(caps, each->cores))
            continue;
        access->place = code < ENCODINGS ? each->places[code] : PLACE_UNKNOWN;
        access->tells_tlb = each->tlb_miss_bit != NO_BIT;
        access->missed_tlb = source >> each->tlb_miss_bit & 1;
        access->is_locked = source >> each->lock_bit & 1;
    }
}

static enum pmu_place implied_place(const struct pmu_caps *caps, const struct pmu_event *event)
{
    for (size_t i = 0; i < PMU_LENGTH(implied_places); i++)
        if (pmu_core_in(caps, implied_places[i].cores) &&
            code_of(event) == (unsigned)(implied_places[i].unit_mask << 8 | LOADS_BY_LEVEL))
            return implied_places[i].place;
    return PLACE_UNKNOWN;
}

void pmu_pebs_decode_data(const struct pmu_caps *caps, const struct pmu_event *event,
                          uint64_t source, uint64_t latency, struct pmu_precise_sample *sample)
{
    bool has_two_latencies =
        PMU_IS_AMONG(caps, GOLDEN_COVE, COYOTE_COVE) || PMU_IS_AMONG(caps, GRACEMONT, ARCTIC_WOLF);
    bool is_of_stores = (event->select & PMU_SELECT_EVENT) == MEMORY_INSTRUCTIONS &&
                        (event->select & (UMASK_LOADS | UMASK_STORES)) == UMASK_STORES;
    struct pmu_data_access access = {.place = implied_place(caps, event)};

    access.is_store = is_store_latency(caps, event);
    if (access.is_store || event->extra_msr == PMU_MSR_PEBS_LD_LAT) {
        decode_source(caps, source, &access);
        /* The instruction's comes first, and then the cache's. */
        sample->latency = has_two_latencies ? (uint16_t)(latency >> 32) : (uint32_t)latency;
    } else if (is_of_stores || pmu_pebs_is_precise_store(caps, event)) {
        access.is_store = true;
        if (PMU_IS_AMONG(caps, SANDY_BRIDGE, REDWOOD_COVE))
            access.place = source & 1 ? PLACE_L1 : PLACE_BEYOND_L1;
    }
    sample->data_source = pmu_data_source(&access);
}
