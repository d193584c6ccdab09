/* Moving a single counter's state into its registers and out again. */
#ifndef PMU_BANK_H
#define PMU_BANK_H

#include "../counter.h"

bool pmu_bank_is_loaded(const struct pmu_bank *bank, const struct pmu_counter *counter);

/* Starts the counter's slot from its saved value, unless it is a clock or is running. */
enum pmu_result pmu_bank_load(struct pmu_bank *bank, struct pmu_counter *counter);

/* Stops the counter's slot and saves its value, if it is running here. */
void pmu_bank_unload(struct pmu_bank *bank, struct pmu_counter *counter);

/* Updates a running counter's saved value. Returns the periods that ended with no interrupt. */
uint64_t pmu_bank_refresh(struct pmu_bank *bank, struct pmu_counter *counter);

#endif
