/* Writes to the registers that a window relies on, by a workload or by firmware. */
#ifndef KERNEL_MEASURE_TAMPERING_H
#define KERNEL_MEASURE_TAMPERING_H

#include "pmu/pmu.h"

/* For each slot, why its reading is worthless, or NULL. */
struct tampering {
    const char *cause[PMU_SLOTS];
};

/* Adds what a write of `value` to `msr` does while `pass` is counted. It touches no register. */
void tampering_add_write(struct tampering *tampering, const struct pmu_caps *caps,
                         const struct pmu_pass *pass, uint32_t msr, uint64_t value);

/* Adds each register that no longer holds what `pass` put there. Call it between STOP and
 * pmu_read(). */
void tampering_inspect(struct tampering *tampering, const struct pmu *pmu,
                       const struct pmu_pass *pass);

/* Adds each clock of pmu_read()'s result that went backwards. */
void tampering_inspect_clocks(struct tampering *tampering, const struct pmu_counts *counts);

#endif
