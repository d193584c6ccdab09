#include "noise.h"
#include "internal/support.h"
#include "registers.h"

void pmu_read_noise(const struct pmu *pmu, struct pmu_noise *noise)
{
    const struct pmu_ops *ops = &pmu->ops;
    uint64_t smi_count;

    pmu_zero(noise, sizeof *noise);
    if (pmu->caps.features & PMU_HAS_SMI_COUNT &&
        ops->read_msr(ops->context, PMU_MSR_SMI_COUNT, &smi_count)) {
        noise->has_smi_count = true;
        noise->smi_count = (uint32_t)smi_count;
    }
    noise->has_aperf_mperf = pmu->caps.features & PMU_HAS_APERF_MPERF &&
                             ops->read_msr(ops->context, PMU_MSR_APERF, &noise->aperf) &&
                             ops->read_msr(ops->context, PMU_MSR_MPERF, &noise->mperf);
}
