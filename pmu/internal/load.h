/* Private: the steps of pmu_program(), for sampling and single counters. */
#ifndef PMU_LOAD_H
#define PMU_LOAD_H

#include "../sample.h"

/* As pmu_program(), but with no counter enabled even where there is no global control. */
enum pmu_result pmu_load_stopped(struct pmu *pmu, const struct pmu_pass *pass);

/* Starts or stops a loaded pass: by global control, or else select by select. */
bool pmu_set_running(struct pmu *pmu, const struct pmu_pass *pass, bool running);

/* Makes one of a pass's counters interrupt when it overflows. */
void pmu_enable_interrupt(struct pmu_pass *pass, unsigned slot);

enum pmu_pmi_order pmu_pmi_order(const struct pmu_caps *caps);

/* The counters that a pass enables. */
PMU_INLINE uint32_t pmu_pass_counters(const struct pmu_pass *pass)
{
    return (pass->slots | pass->merged) & PMU_COUNTER_SLOTS;
}

#endif
