/* The calling CPU's PMU, borrowed for one command. */
#ifndef KERNEL_MEASURE_COUNTERS_H
#define KERNEL_MEASURE_COUNTERS_H

#include "arch/cpu_state.h"
#include "kernel/log/status.h"
#include "kernel/machine/trapping.h"
#include "kernel/workload/thread.h"
#include "pmu/pmu.h"

/* The library's way to the calling CPU. */
extern const struct pmu_ops counters_ops;

/* Probes afresh, since a workload or a check may have left the registers in any state. Whether or
 * not that finds a usable PMU, counters_close() follows. */
void counters_open(struct pmu *pmu, bool take_from_firmware);

/* PMU_ACCESS_DIRECT too if no counter is usable. */
enum pmu_access counters_access(const struct pmu *pmu);

/* Makes an unusable PMU into one with no counters, whose windows still read the TSC. */
void counters_do_without(struct pmu *pmu);

/* Reports why the PMU is unusable, if it is. */
enum status counters_require(const struct pmu *pmu);

/* Reports the result of programming the counters, if it is an error. */
enum status counters_status(const struct pmu *pmu, enum pmu_result result);

/* Starts one general counter on ring 3's instructions, and leaves it out of every plan. False if
 * there is none to spare. */
bool counters_set_aside_for_work(struct pmu *pmu, struct work_counter *counter);

/* Stops the counters of a pass that is being counted, or starts them again. */
void counters_switch(const struct pmu *pmu, const struct pmu_pass *pass, bool on);

/* Adds the registers that control the counters to what `state` saves. */
void counters_add_to_state(const struct pmu *pmu, struct cpu_state *state);

/* Puts back what the probe found. */
void counters_close(struct pmu *pmu);

#endif
