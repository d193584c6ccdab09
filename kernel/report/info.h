/* The descriptions of the machine and of a CPU's PMU. */
#ifndef KERNEL_REPORT_INFO_H
#define KERNEL_REPORT_INFO_H

#include "kernel/machine/cpu_set.h"
#include "kernel/machine/trapping.h"
#include "pmu/pmu.h"

void report_machine_text(void);

/* Of the calling CPU. */
void report_pmu_record(const struct pmu *pmu, enum pmu_access access);

/* The record, and the findings as notes, unless this log already has this CPU's. */
void report_pmu_if_new(const struct pmu *pmu);

/* For `info`: the description of a PMU that all of `cpus` have. */
void report_pmu_text(const struct pmu *pmu, enum pmu_access access, const struct cpu_set *cpus);

#endif
