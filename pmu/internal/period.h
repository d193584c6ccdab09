/* Periods and reloads, for the sampler and for single counters. */
#ifndef PMU_PERIOD_H
#define PMU_PERIOD_H

#include "../sample.h"

/* Fills in a counter's addresses, width and period limits. */
void pmu_describe_counter(const struct pmu_caps *caps, const struct pmu_event *event, unsigned slot,
                          struct pmu_sampled_counter *counter);

/* Makes the counter overflow after `distance` more events. */
bool pmu_load_distance(struct pmu *pmu, const struct pmu_sampled_counter *counter,
                       uint64_t distance);

/* A sampling counter's events since its overflow, which are negative before it. */
int64_t pmu_signed_reading(const struct pmu_sampled_counter *counter, uint64_t reading);

/* The order of accesses that this CPU's handler needs. */
enum pmu_pmi_order pmu_pmi_order(const struct pmu_caps *caps);

#endif
