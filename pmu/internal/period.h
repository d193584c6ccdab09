/* Private: periods and reloads, for the sampler and for single counters. */
#ifndef PMU_PERIOD_H
#define PMU_PERIOD_H

#include "../sample.h"

/* Fills in a counter's addresses, width and period limits. */
void pmu_describe_counter(const struct pmu_caps *caps, const struct pmu_event *event, unsigned slot,
                          struct pmu_sampled_counter *counter);

/* Clamps and sets the period. */
void pmu_set_period(struct pmu_sampled_counter *counter, uint64_t period);

/* Makes the counter overflow after `distance` more events. */
bool pmu_load_distance(struct pmu *pmu, const struct pmu_sampled_counter *counter,
                       uint64_t distance);

/* A sampling counter's events since its overflow, which are negative before it. */
int64_t pmu_signed_reading(const struct pmu_sampled_counter *counter, uint64_t reading);

/* Accounts for an overflow that was `skid` events ago, and returns the distance to load next. */
uint64_t pmu_next_distance(struct pmu_sampled_counter *counter, uint64_t skid);

#endif
