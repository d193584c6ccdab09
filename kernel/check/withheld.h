/* The last part of the survey: what a hypervisor's host may keep from its guest. */
#ifndef KERNEL_CHECK_WITHHELD_H
#define KERNEL_CHECK_WITHHELD_H

#include "kernel/check/tested_pmu.h"

/* Sets `hidden_events` and `is_one_short` in the tested_pmu `argument`. It may fault. */
void withheld_find(void *argument);

/* The usable counters that can run at once, with `needed` among them unless that is NULL. */
uint64_t withheld_counters_at_once(const struct tested_pmu *pmu, const struct pmc *needed);

#endif
