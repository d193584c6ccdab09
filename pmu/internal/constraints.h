/* What each core demands of particular event codes. */
#ifndef PMU_CONSTRAINTS_H
#define PMU_CONSTRAINTS_H

#include "../event.h"

/* The general counters that can count `select`. */
uint32_t pmu_general_constraint(const struct pmu_caps *caps, uint64_t select);

/* Fills in the filter registers of an event that needs one. Returns false if they do not work. */
bool pmu_attach_filter(const struct pmu_caps *caps, struct pmu_event *event);

/* The PMU_HAS_ bits of the filter registers that this core should have, and one register's bit. */
uint32_t pmu_filter_features(const struct pmu_caps *caps);
uint32_t pmu_filter_feature(uint32_t msr);

#endif
