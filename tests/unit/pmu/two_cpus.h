/* Two mocks, each with its bank. */
#ifndef TESTS_UNIT_PMU_TWO_CPUS_H
#define TESTS_UNIT_PMU_TWO_CPUS_H

#include "tests/unit/pmu/mock.h"

extern struct mock cpus[2];
extern struct pmu_bank banks[2];

/* Makes a CPU like `model`, probes it and opens its bank. */
void open_cpu(unsigned cpu, const struct mock *model);
void open_two_cpus(const struct mock *model);

/* Valid until the next call. */
struct pmu_event *generic_event(enum pmu_generic generic, unsigned rings);

/* Allocates and starts a counter of a generic event in all rings. */
void start_counter(unsigned cpu, struct pmu_counter *counter, struct pmu_task *task,
                   enum pmu_generic generic, uint64_t period);

/* Lets as many events happen as the TSC ticks. */
void run_on(unsigned cpu, uint64_t ticks);

/* The same, between a switch in and a switch out. */
void run_task_on(unsigned cpu, struct pmu_task *task, uint64_t ticks);

/* pmu_counter_read_value(), which must succeed. */
struct pmu_counter_value value_of(unsigned cpu, struct pmu_counter *counter);

#endif
