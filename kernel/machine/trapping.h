/* Whether an instruction leaves the guest for its hypervisor, by the time that it takes. */
#ifndef KERNEL_MACHINE_TRAPPING_H
#define KERNEL_MACHINE_TRAPPING_H

#include "lib/base.h"

/* An access to the MSR or the counter of this index. It may fault. */
typedef void timed_access(uint32_t index);

timed_access timed_rdmsr;

/* The least of several tries, in TSC ticks. */
uint64_t trapping_ticks(timed_access *access, uint32_t index);

/* False wherever CPUID shows no hypervisor. */
bool trapping_is_likely(uint64_t ticks);

enum pmu_access {
    PMU_ACCESS_DIRECT, /* there is no hypervisor */
    PMU_ACCESS_TRAPPED,
    PMU_ACCESS_PASSED_THROUGH,
};

/* How the calling CPU reaches the counter at `msr`, which it can read. */
enum pmu_access trapping_of_counter(uint32_t msr);

/* "trapped" or "passed-through", and NULL without a hypervisor. */
const char *pmu_access_name(enum pmu_access access);

/* The same for people, where there is a hypervisor. */
const char *pmu_access_text(enum pmu_access access);

#endif
