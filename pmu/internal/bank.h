/* Private: moving a single counter's state into its registers and out again. */
#ifndef PMU_BANK_H
#define PMU_BANK_H

#include "../counter.h"

bool pmu_bank_holds(const struct pmu_bank *bank, const struct pmu_counter *counter);

/* Starts the counter's slot from its saved value. A clock, or one that is running, is left be. */
enum pmu_result pmu_bank_load(struct pmu_bank *bank, struct pmu_counter *counter);

/* Stops the counter's slot and saves its value, if it is running here. */
void pmu_bank_unload(struct pmu_bank *bank, struct pmu_counter *counter);

/* Updates a running counter's saved value. Returns how many periods have ended unserved. */
uint64_t pmu_bank_refresh(struct pmu_bank *bank, struct pmu_counter *counter);

#endif
