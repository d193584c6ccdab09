/* The calling CPU's PMU, borrowed for one command. */
#ifndef KERNEL_MEASURE_COUNTERS_H
#define KERNEL_MEASURE_COUNTERS_H

#include "arch/apic.h"
#include "kernel/log/status.h"
#include "pmu/pmu.h"

/* Probes afresh, since a workload or a check may have left the registers in any state. Whether or
 * not that finds a usable PMU, counters_close() follows. */
void counters_open(struct pmu *pmu, bool take_from_firmware);

/* Reports why the PMU is unusable, if it is. */
enum status counters_require(const struct pmu *pmu);

/* Reports a PMU_ERROR_ result of programming the counters. */
enum status counters_refused(const struct pmu *pmu, enum pmu_result result);

/* Puts back what the probe found. */
void counters_close(struct pmu *pmu);

/* What the LVT performance entry is set to when the library unmasks it. */
extern uint32_t counters_lvt;

static inline void counters_unmask_pmi(void *unused)
{
    (void)unused;
    apic_write(APIC_LVT_PERFORMANCE, counters_lvt);
}

#endif
