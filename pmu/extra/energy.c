/* RAPL's energy meters (SDM volume 3, "Platform Specific Power Management Support"; AMD's PPRs). */
#include "../internal/access.h"
#include "../internal/cores.h"
#include "../internal/support.h"
#include "extra.h"

#define MSR_INTEL_POWER_UNIT 0x606u
#define MSR_AMD_POWER_UNIT   0xc0010299u
#define LEAF_AMD_POWER       0x80000007u
#define AMD_POWER_EDX_RAPL   (1u << 14)

enum {
    SERVER_MEMORY_UNIT_BITS = 16,
    KILOWATT_BITS = 10,
    MICRO = 1000000,
};

static const uint32_t intel_meters[PMU_ENERGY_DOMAINS] = {0x611, 0x639, 0x619, 0x641, 0x64d};
static const uint32_t amd_meters[PMU_ENERGY_DOMAINS] = {
    [PMU_ENERGY_PACKAGE] = 0xc001029b, [PMU_ENERGY_CORE] = 0xc001029a};

/* The servers whose unit for a domain is not the one that they state. */
static const struct {
    uint8_t domain, unit_bits;
    uint8_t models[8];
} fixed_units[] = {
    {PMU_ENERGY_MEMORY, SERVER_MEMORY_UNIT_BITS, {0x3f, 0x4f, 0x55, 0x56, 0x57, 0x6a, 0x6c, 0x85}},
    {PMU_ENERGY_PLATFORM, 0, {0x8f, 0xcf, 0xad, 0xae}},
};

/* Silvermont's unit is of another kind. */
static bool has_meters(struct pmu *pmu)
{
    struct pmu_cpuid power = {0};

    if (PMU_IS_AMONG(&pmu->caps, ZEN1, ZEN6))
        pmu->ops.cpuid(pmu->ops.context, LEAF_AMD_POWER, 0, &power);
    return power.edx & AMD_POWER_EDX_RAPL || PMU_IS_AMONG(&pmu->caps, SANDY_BRIDGE, COYOTE_COVE) ||
           PMU_IS_AMONG(&pmu->caps, KNIGHTS_LANDING, ARCTIC_WOLF);
}

/* A domain that is missing may read 0 rather than fault, as do all under KVM. */
bool pmu_energy_open(struct pmu *pmu, enum pmu_energy_domain domain, struct pmu_energy_meter *meter)
{
    bool is_amd = pmu->caps.features & PMU_HAS_AMD_REGISTERS;
    uint64_t units;
    uint32_t reading;

    meter->msr = domain >= PMU_ENERGY_DOMAINS ? 0 : (is_amd ? amd_meters : intel_meters)[domain];
    if (!meter->msr || !has_meters(pmu) ||
        !pmu_rdmsr(pmu, is_amd ? MSR_AMD_POWER_UNIT : MSR_INTEL_POWER_UNIT, &units) || !units)
        return false;
    meter->unit_bits = units >> 8 & 0x1f;
    for (size_t i = 0; !is_amd && pmu->caps.family == 6 && i < PMU_LENGTH(fixed_units); i++)
        for (size_t each = 0; each < sizeof fixed_units[i].models; each++)
            if (fixed_units[i].domain == domain && fixed_units[i].models[each] == pmu->caps.model)
                meter->unit_bits = fixed_units[i].unit_bits;
    return pmu_energy_read(pmu, meter, &reading) && reading;
}

bool pmu_energy_read(struct pmu *pmu, const struct pmu_energy_meter *meter, uint32_t *reading)
{
    uint64_t value;
    bool was_read = pmu_rdmsr(pmu, meter->msr, &value);

    *reading = (uint32_t)value;
    return was_read;
}

uint64_t pmu_energy_microjoules(const struct pmu_energy_meter *meter, uint32_t before,
                                uint32_t after)
{
    return (uint64_t)(after - before) * MICRO >> meter->unit_bits;
}

uint32_t pmu_energy_safe_seconds(const struct pmu_energy_meter *meter)
{
    return UINT32_MAX >> meter->unit_bits >> KILOWATT_BITS;
}
