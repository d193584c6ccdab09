/* What else may have happened during a run. See also pmu->frozen_in_smm. */
#ifndef PMU_NOISE_H
#define PMU_NOISE_H

#include "cpu.h"

struct pmu_noise {
    bool has_smi_count;
    bool has_aperf_mperf;
    uint32_t smi_count;    /* System Management Interrupts since reset */
    uint64_t aperf, mperf; /* their changes are in the ratio of the real clock to the nominal */
};

/*
 * Reads what the CPU has, even if its PMU is unusable. Take one reading before pmu_program() and
 * one after pmu_read(): with freeze-in-SMM, the return from an SMI anywhere between the two sets
 * the global enable bits, so such a run is disturbed even if the SMI missed the window.
 */
void pmu_read_noise(const struct pmu *pmu, struct pmu_noise *noise);

#endif
