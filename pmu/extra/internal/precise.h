/* What the parts of precise.h share. */
#ifndef PMU_EXTRA_INTERNAL_PRECISE_H
#define PMU_EXTRA_INTERNAL_PRECISE_H

#include "../../internal/access.h"
#include "../../internal/cores.h"
#include "../../internal/support.h"
#include "../precise.h"

/* Each gives a reason if there is no such facility, or if the event cannot be had; else NULL. */
const char *pmu_pebs_probe(struct pmu_precise *precise);
const char *pmu_pebs_adapt(const struct pmu_precise *precise, struct pmu_event *event);
const char *pmu_ibs_probe(struct pmu_precise *precise);
const char *pmu_ibs_adapt(const struct pmu_precise *precise, struct pmu_event *event);

uint64_t pmu_pebs_clamp_period(const struct pmu_precise *precise, const struct pmu_event *event,
                               uint64_t period);
uint64_t pmu_ibs_clamp_period(const struct pmu_precise *precise, uint64_t period);

enum pmu_data pmu_pebs_data(const struct pmu_precise *precise, const struct pmu_event *event);

/* Whether the event is one of stores that Sandy Bridge and Ivy Bridge need a switch for. */
bool pmu_pebs_is_precise_store(const struct pmu_caps *caps, const struct pmu_event *event);

/* From a record's words for the source and the latency. */
void pmu_pebs_decode_data(const struct pmu_caps *caps, const struct pmu_event *event,
                          uint64_t source, uint64_t latency, struct pmu_precise_sample *sample);

/* Where an access found its data. */
enum pmu_place {
    PLACE_UNKNOWN,
    PLACE_L1,
    PLACE_BEYOND_L1,
    PLACE_FILL_BUFFER,
    PLACE_L2,
    PLACE_BEYOND_L2,
    PLACE_L3,
    PLACE_L3_SNOOP_MISS,
    PLACE_L3_SNOOP_HIT,
    PLACE_L3_FORWARDED,
    PLACE_L3_MODIFIED, /* in another core's cache */
    PLACE_BEYOND_L3,
    PLACE_L4,
    PLACE_REMOTE_CACHE,
    PLACE_REMOTE_MODIFIED,
    PLACE_RAM,
    PLACE_REMOTE_RAM,
    PLACE_IO,
    PLACE_UNCACHED,
};

struct pmu_data_access {
    enum pmu_place place;
    bool is_store;
    bool tells_tlb, missed_tlb, is_locked;
};

uint64_t pmu_data_source(const struct pmu_data_access *access);

#endif
