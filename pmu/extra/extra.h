/*
 * What can be read beside the core's counters: Intel's top-down register, energy, and the counters
 * of Zen's L3. All take a probed `pmu`, and work on the calling CPU.
 */
#ifndef PMU_EXTRA_EXTRA_H
#define PMU_EXTRA_EXTRA_H

#include "../pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes of IA32_PERF_METRICS. The second four are parts of the first four. */
enum pmu_topdown_field {
    PMU_TOPDOWN_RETIRING,
    PMU_TOPDOWN_BAD_SPECULATION,
    PMU_TOPDOWN_FRONT_END,
    PMU_TOPDOWN_BACK_END,
    PMU_TOPDOWN_HEAVY_OPERATIONS,
    PMU_TOPDOWN_MISPREDICTIONS,
    PMU_TOPDOWN_FETCH_LATENCY,
    PMU_TOPDOWN_MEMORY_BOUND,
    PMU_TOPDOWN_FIELDS,
};

enum {
    PMU_TOPDOWN_SLOT = PMU_SLOT_FIXED + 3, /* the register divides up what this counts */
    PMU_TOPDOWN_SLOTS_CODE = 0x0400,
};

/* Turns the register on until pmu_restore(), and returns how many fields it has: 0, 4 or 8. Call it
 * before any START is generated. */
unsigned pmu_topdown_enable(struct pmu *pmu);

/* After each pmu_program() of a pass that has PMU_TOPDOWN_SLOT. */
bool pmu_topdown_clear(struct pmu *pmu);

/* After pmu_read(): a field's share of that slot's count, to within a 255th of that. */
bool pmu_topdown_read(struct pmu *pmu, enum pmu_topdown_field field,
                      const struct pmu_counts *counts, uint64_t *slots);

enum pmu_energy_domain {
    PMU_ENERGY_PACKAGE,
    PMU_ENERGY_CORES, /* all of the package's; Intel */
    PMU_ENERGY_MEMORY,
    PMU_ENERGY_GRAPHICS,
    PMU_ENERGY_PLATFORM,
    PMU_ENERGY_CORE, /* this one; AMD */
    PMU_ENERGY_DOMAINS,
};

struct pmu_energy_meter {
    uint32_t msr;
    unsigned unit_bits; /* it counts in joules divided by 2 to this power */
};

/* False if this machine does not meter the domain. */
bool pmu_energy_open(struct pmu *pmu, enum pmu_energy_domain domain,
                     struct pmu_energy_meter *meter);

/* The CPU updates the reading about once a millisecond. */
bool pmu_energy_read(struct pmu *pmu, const struct pmu_energy_meter *meter, uint32_t *reading);

/* Right across one wrap of the meter. */
uint64_t pmu_energy_microjoules(const struct pmu_energy_meter *meter, uint32_t before,
                                uint32_t after);

/* How long two readings may be apart before the meter could go all the way round, at a kilowatt. */
uint32_t pmu_energy_safe_seconds(const struct pmu_energy_meter *meter);

/* The free counters of the L3, as a bitmap. They count for all the cores that share it, in all
 * rings. */
uint32_t pmu_l3_counters(struct pmu *pmu);

/* From 0. Unless `select` chooses cores and slices, it gets them all. */
bool pmu_l3_start(struct pmu *pmu, unsigned counter, uint64_t select);

/* Stops the counter, and leaves it free. */
bool pmu_l3_stop(struct pmu *pmu, unsigned counter, uint64_t *count);

#ifdef __cplusplus
}
#endif

#endif
