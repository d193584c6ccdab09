/* Periods and reloads, for the sampler and for single counters. */
#ifndef PMU_PERIOD_H
#define PMU_PERIOD_H

#include "../sample.h"

/* All ones in the bits that each of `slots` keeps as written, less the top one. */
uint64_t pmu_widest_write(const struct pmu_caps *caps, uint32_t slots);

/* Fills in a counter's addresses, width and period limits. */
void pmu_describe_counter(const struct pmu_caps *caps, const struct pmu_event *event, unsigned slot,
                          struct pmu_sampled_counter *counter);

/* Makes the counter overflow after `distance` more events. */
bool pmu_load_distance(struct pmu *pmu, const struct pmu_sampled_counter *counter,
                       uint64_t distance);

/* Loads a period of which `left` events remain. The next reload makes up for any rounding. */
bool pmu_load_partial_period(struct pmu *pmu, struct pmu_sampled_counter *counter, uint64_t left);

/*
 * With no global control, a counter of ring 0 loses the events between the handler's read and its
 * write. If other counters would see those, the handler must stop them all for an equal stretch.
 */
bool pmu_must_stop_to_reload(const struct pmu_sampler *sampler, uint32_t slots, uint32_t sampling);

/* A sampling counter's events since its overflow, which are negative before it. */
int64_t pmu_signed_reading(const struct pmu_sampled_counter *counter, uint64_t reading);

/* The order of accesses that this CPU's handler needs. */
enum pmu_pmi_order pmu_pmi_order(const struct pmu_caps *caps);
void pmu_suit_order_to_period(struct pmu_sampler *sampler, uint64_t period);

/* Overflows that have not yet been matched with an interrupt. */
int64_t pmu_awaited_interrupts(const struct pmu_sampler *sampler);

/* Starts the wait for an overflow's interrupt. Call it before adding to `uncounted`. */
void pmu_await_interrupt(struct pmu_sampler *sampler);

#endif
