/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The registers that choose the core's clock: SDM volume 3, "Power and Thermal Management", and APM
 * volume 2, "Hardware Performance Monitoring and Control". A change takes effect at once, on that
 * CPU alone. Firmware hands over in turbo, so that software which takes cycles for ticks shows it.
 */
#include "qemu/osdep.h"

#include "registers.h"

#define INTEL_PLATFORM_INFO     0xce
#define IA32_PERF_STATUS        0x198
#define IA32_PERF_CTL           0x199
#define INTEL_TURBO_RATIO_LIMIT 0x1ad
#define IA32_PM_ENABLE          0x770
#define IA32_HWP_CAPABILITIES   0x771
#define IA32_HWP_REQUEST        0x774
#define AMD_PSTATE_LIMIT        0xc0010061
#define AMD_PSTATE_CONTROL      0xc0010062
#define AMD_PSTATE_STATUS       0xc0010063
#define AMD_CPPC_CAPABILITY_1   0xc00102b0
#define AMD_CPPC_ENABLE         0xc00102b1
#define AMD_CPPC_REQUEST        0xc00102b3

#define PERF_CTL_TARGET    0xffff
#define PERF_CTL_DISENGAGE BIT_ULL(32)
#define HWP_REQUEST_LEVELS 0xffffffu
#define HWP_PREFERENCE     0xff000000u
#define HWP_BALANCED       0x80000000u
#define HWCR_CPB_DISABLE   BIT_ULL(25)

#define BUS_KHZ         100000
#define TURBO_PERCENT   120
#define SLOWEST_PERCENT 40
#define LAST_PSTATE     2

/* CPPC's scale is abstract, and here it is the percentage. */
#define CPPC_CAPABILITIES (TURBO_PERCENT << 24 | 100 << 16 | SLOWEST_PERCENT << 8 | SLOWEST_PERCENT)

static const unsigned pstate_percent[LAST_PSTATE + 1] = {100, 70, SLOWEST_PERCENT};

static unsigned base_ratio(const Core *core)
{
    return MAX(core->tsc_khz / BUS_KHZ, 1);
}

static unsigned ratio_for(const Core *core, unsigned percent)
{
    return DIV_ROUND_UP(base_ratio(core) * percent, 100);
}

static bool has_speedstep(const Core *core)
{
    return core_leaf(core, 1, 0).ecx & CPUID_EXT_EST;
}

static bool has_intel_ratios(const Core *core)
{
    return core->dialect >= DIALECT_NEHALEM && core->dialect <= DIALECT_GRACEMONT;
}

/* A busy core runs at the desired level, or else at the highest that it may. */
static unsigned level_within(unsigned least, unsigned most, unsigned desired)
{
    return MIN(MAX(desired ? desired : most, least), most);
}

static unsigned intel_percent(const Pmu *pmu)
{
    uint64_t request = pmu->settings[SETTING_SPEED_REQUEST];
    uint64_t control = pmu->settings[SETTING_PERF_CONTROL];
    unsigned ratio = extract64(control, 8, 8), base = base_ratio(pmu->core);

    if (pmu->settings[SETTING_SPEED_REQUEST_ENABLE]) {
        ratio = level_within(extract64(request, 0, 8), extract64(request, 8, 8),
                             extract64(request, 16, 8));
    } else if (control & PERF_CTL_DISENGAGE) {
        ratio = MIN(ratio, base);
    }
    return 100 * ratio / base;
}

static unsigned amd_percent(const Pmu *pmu)
{
    uint64_t request = pmu->settings[SETTING_SPEED_REQUEST];
    uint64_t pstate = MIN(pmu->settings[SETTING_PERF_CONTROL], LAST_PSTATE);
    unsigned percent = pstate ? pstate_percent[pstate] : TURBO_PERCENT;

    if (pmu->settings[SETTING_SPEED_REQUEST_ENABLE]) {
        percent = level_within(extract64(request, 8, 8), extract64(request, 0, 8),
                               extract64(request, 16, 8));
    }
    return pmu->settings[SETTING_HARDWARE_CONFIG] & HWCR_CPB_DISABLE ? MIN(percent, 100) : percent;
}

void speed_update(Pmu *pmu)
{
    unsigned percent = core_is_amd(pmu->core) ? amd_percent(pmu) : intel_percent(pmu);

    pmu->speed_percent = MIN(MAX(percent, SLOWEST_PERCENT), TURBO_PERCENT);
}

void speed_reset(Pmu *pmu)
{
    const Core *core = pmu->core;
    unsigned highest = ratio_for(core, TURBO_PERCENT);

    if (core_is_amd(core)) {
        pmu->settings[SETTING_SPEED_REQUEST] = SLOWEST_PERCENT << 8 | TURBO_PERCENT;
    } else {
        pmu->settings[SETTING_PERF_CONTROL] = highest << 8;
        pmu->settings[SETTING_SPEED_REQUEST] =
            HWP_BALANCED | highest << 8 | ratio_for(core, SLOWEST_PERCENT);
    }
    speed_update(pmu);
}

/* Only a reset turns HWP or CPPC off again. */
static Register enable_register(Pmu *pmu, bool exists)
{
    return only_if(exists,
                   bits_register(REGISTER_STICKY, &pmu->settings[SETTING_SPEED_REQUEST_ENABLE], 1));
}

static Register intel_speed_register(Pmu *pmu, uint32_t address)
{
    const Core *core = pmu->core;
    uint32_t power = core_leaf(core, 6, 0).eax;
    uint64_t base = base_ratio(core), lowest = ratio_for(core, SLOWEST_PERCENT);
    uint64_t highest = power & CPUID_6_EAX_TURBO ? ratio_for(core, TURBO_PERCENT) : base;
    bool uses_hwp = !core_is_amd(core) && pmu->settings[SETTING_SPEED_REQUEST_ENABLE];

    switch (address) {
    case INTEL_PLATFORM_INFO:
        return only_if(has_intel_ratios(core),
                       constant_register(core->kvm ? 0 : lowest << 40 | base << 8));
    case INTEL_TURBO_RATIO_LIMIT:
        return only_if(has_intel_ratios(core) && has_speedstep(core),
                       constant_register(highest * 0x01010101));
    case IA32_PERF_STATUS:
        return only_if(!core_is_amd(core),
                       constant_register(ratio_for(core, pmu->speed_percent) << 8));
    case IA32_PERF_CTL:
        return only_if(has_speedstep(core), plain_register(&pmu->settings[SETTING_PERF_CONTROL],
                                                           PERF_CTL_TARGET | PERF_CTL_DISENGAGE));
    case IA32_PM_ENABLE:
        return enable_register(pmu, power & CPUID_6_EAX_HWP);
    case IA32_HWP_CAPABILITIES:
        return only_if(uses_hwp,
                       constant_register(lowest << 24 | lowest << 16 | base << 8 | highest));
    case IA32_HWP_REQUEST:
        return only_if(uses_hwp, plain_register(&pmu->settings[SETTING_SPEED_REQUEST],
                                                HWP_REQUEST_LEVELS | HWP_PREFERENCE));
    default:
        return (Register){.kind = REGISTER_FOREIGN};
    }
}

Register speed_register(Pmu *pmu, uint32_t address)
{
    bool has_pstates = core_leaf(pmu->core, 0x80000007, 0).edx & CPUID_APM_HW_PSTATE;
    bool has_cppc = core_leaf(pmu->core, 0x80000008, 0).ebx & CPUID_8000_0008_EBX_CPPC;
    uint64_t *control = &pmu->settings[SETTING_PERF_CONTROL];

    switch (address) {
    case AMD_PSTATE_LIMIT:
        return only_if(has_pstates, constant_register(LAST_PSTATE << 4));
    case AMD_PSTATE_CONTROL:
        return only_if(has_pstates, plain_register(control, 7));
    case AMD_PSTATE_STATUS:
        return only_if(has_pstates, constant_register(MIN(*control, LAST_PSTATE)));
    case AMD_CPPC_CAPABILITY_1:
        return only_if(has_cppc, constant_register(CPPC_CAPABILITIES));
    case AMD_CPPC_ENABLE:
        return enable_register(pmu, has_cppc);
    case AMD_CPPC_REQUEST:
        return only_if(has_cppc, plain_register(&pmu->settings[SETTING_SPEED_REQUEST], UINT32_MAX));
    default:
        return intel_speed_register(pmu, address);
    }
}
