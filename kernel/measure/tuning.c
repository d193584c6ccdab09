/* SDM volume 3, "Power and Thermal Management", and volume 4; APM volume 2, "Hardware Performance
 * Monitoring and Control". */
#include "kernel/measure/tuning.h"

#include "arch/x86.h"

#define MSR_PLATFORM_INFO     0xce
#define MSR_TURBO_RATIO_LIMIT 0x1ad
#define MSR_PM_ENABLE         0x770
#define MSR_HWP_CAPABILITIES  0x771
#define MSR_AMD_CPPC_CAP1     0xc00102b0
#define MSR_AMD_CPPC_ENABLE   0xc00102b1

#define CPUID_1_ECX_SPEEDSTEP       BIT(7)
#define CPUID_6_EAX_TURBO           BIT(1)
#define CPUID_6_EAX_HWP             BIT(7)
#define CPUID_6_EAX_HWP_PREFERENCE  BIT(10)
#define CPUID_80000007_EDX_PSTATES  BIT(7)
#define CPUID_80000007_EDX_BOOST    BIT(9)
#define CPUID_80000008_EBX_CPPC     BIT(27)
#define CPUID_80000021_EAX_PREFETCH BIT(13)

#define MISC_ENABLE_SPEEDSTEP BIT(16)
#define PERF_CTL_RATIO        0xff00
#define PERF_CTL_NO_TURBO     BIT(32)
#define HWP_LEVELS            UINT64_C(0xffffff)   /* least, most and desired */
#define HWP_PREFERENCE        UINT64_C(0xff000000) /* 0 is for performance */
#define HWP_PACKAGE_CONTROL   BIT(42)
#define HWCR_NO_BOOST         BIT(25)
#define PSTATE_NUMBER         0x7
#define AMD_PREFETCHERS       0x2f

#define NO_SPEED_CONTROL "the CPU shows no control of its clock"
#define NO_TURBO         "the CPU has no turbo, or firmware has turned it off"

/* The bits that turn them off. Linux's resctrl has the same for Broadwell and Goldmont. */
static const struct {
    enum pmu_core first, last;
    uint32_t msr;
    uint64_t bits;
} intel_prefetchers[] = {
    {PMU_CORE_CORE2, PMU_CORE_CORE2, MSR_MISC_ENABLE, BIT(9) | BIT(19) | BIT(37) | BIT(39)},
    {PMU_CORE_NEHALEM, PMU_CORE_ICE_LAKE, MSR_MISC_FEATURE_CONTROL, 0x0f},
    {PMU_CORE_GOLDEN_COVE, PMU_CORE_LION_COVE, MSR_MISC_FEATURE_CONTROL, 0x2f},
    {PMU_CORE_SILVERMONT, PMU_CORE_SILVERMONT, MSR_MISC_FEATURE_CONTROL, 0x05},
    {PMU_CORE_KNIGHTS_LANDING, PMU_CORE_KNIGHTS_LANDING, MSR_MISC_FEATURE_CONTROL, 0x03},
    {PMU_CORE_GOLDMONT, PMU_CORE_TREMONT, MSR_MISC_FEATURE_CONTROL, 0x05},
    {PMU_CORE_GRACEMONT, PMU_CORE_SKYMONT, MSR_MISC_FEATURE_CONTROL, 0x3d},
};

static struct pmu_cpuid leaf_of(const struct pmu_ops *ops, uint32_t number)
{
    struct pmu_cpuid highest, leaf = {0};

    ops->cpuid(ops->context, number & 0x80000000, 0, &highest);
    if (number <= highest.eax)
        ops->cpuid(ops->context, number, 0, &leaf);
    return leaf;
}

/* 0 for one that is missing. */
static uint64_t value_of(const struct pmu_ops *ops, uint32_t msr)
{
    uint64_t value;

    return ops->read_msr(ops->context, msr, &value) ? value : 0;
}

static void add_change(struct tuning *tuning, const struct pmu_ops *ops, const char *control,
                       struct msr_change change)
{
    if (ops->read_msr(ops->context, change.msr, &change.before)) {
        tuning->changes[tuning->count++] = change;
        tuning->control = control;
    } else {
        tuning->obstacle = "the register cannot be read";
    }
}

static void tune_hwp(struct tuning *tuning, const struct pmu_ops *ops, bool turbo)
{
    uint64_t levels = value_of(ops, MSR_HWP_CAPABILITIES);
    uint64_t level = (turbo ? levels : levels >> 8) & 0xff;
    uint64_t preference = leaf_of(ops, 6).eax & CPUID_6_EAX_HWP_PREFERENCE ? HWP_PREFERENCE : 0;

    if (level)
        add_change(tuning, ops, "HWP",
                   (struct msr_change){MSR_HWP_REQUEST,
                                       HWP_LEVELS | preference | HWP_PACKAGE_CONTROL,
                                       .bits = level << 8 | level});
}

/* The older cores and Atoms take a voltage in PERF_CTL too, or have other fields. */
static bool takes_plain_ratio(const struct pmu_ops *ops, const struct pmu_caps *caps)
{
    return pmu_core_is_between(caps->core, PMU_CORE_SANDY_BRIDGE, PMU_CORE_COYOTE_COVE) ||
           pmu_core_is_between(caps->core, PMU_CORE_GOLDMONT, PMU_CORE_ARCTIC_WOLF) ||
           leaf_of(ops, 6).eax & CPUID_6_EAX_HWP;
}

static void tune_perf_ctl(struct tuning *tuning, const struct pmu_ops *ops, bool turbo)
{
    uint64_t ratio = value_of(ops, MSR_PLATFORM_INFO) >> 8 & 0xff;
    uint64_t no_turbo = leaf_of(ops, 6).eax & CPUID_6_EAX_TURBO ? PERF_CTL_NO_TURBO : 0;

    if (ratio && turbo)
        ratio = max_u64(ratio, value_of(ops, MSR_TURBO_RATIO_LIMIT) & 0xff);
    if (ratio)
        add_change(tuning, ops, "PERF_CTL",
                   (struct msr_change){MSR_PERF_CTL, PERF_CTL_RATIO | no_turbo,
                                       .bits = ratio << 8 | (turbo ? 0 : no_turbo)});
}

/* HWP and CPPC stay on until a reset, so they are used only where firmware has turned them on. */
static void tune_intel(struct tuning *tuning, const struct pmu_ops *ops,
                       const struct pmu_caps *caps, bool turbo)
{
    uint32_t power = leaf_of(ops, 6).eax;
    bool uses_hwp = power & CPUID_6_EAX_HWP && value_of(ops, MSR_PM_ENABLE) & 1;

    if (!uses_hwp && !(leaf_of(ops, 1).ecx & CPUID_1_ECX_SPEEDSTEP))
        tuning->obstacle = NO_SPEED_CONTROL;
    else if (turbo && !(power & CPUID_6_EAX_TURBO))
        tuning->obstacle = NO_TURBO;
    else if (uses_hwp)
        tune_hwp(tuning, ops, turbo);
    else if (!(value_of(ops, MSR_MISC_ENABLE) & MISC_ENABLE_SPEEDSTEP))
        tuning->obstacle = "firmware has turned SpeedStep off";
    else if (!takes_plain_ratio(ops, caps))
        tuning->obstacle = "this core's PERF_CTL may hold a voltage, and bareperf writes none";
    else
        tune_perf_ctl(tuning, ops, turbo);
}

static void tune_cppc(struct tuning *tuning, const struct pmu_ops *ops, bool turbo)
{
    uint64_t level = value_of(ops, MSR_AMD_CPPC_CAP1) >> (turbo ? 24 : 16) & 0xff;

    if (level)
        add_change(tuning, ops, "CPPC",
                   (struct msr_change){MSR_AMD_CPPC_REQUEST, UINT32_MAX,
                                       .bits = level << 16 | level << 8 | level});
}

/* P0 is the base clock, and a core in P0 boosts unless that is forbidden. */
static void tune_amd(struct tuning *tuning, const struct pmu_ops *ops, bool turbo)
{
    uint32_t power = leaf_of(ops, 0x80000007).edx;
    bool boosts =
        power & CPUID_80000007_EDX_BOOST && !(value_of(ops, MSR_AMD_HWCR) & HWCR_NO_BOOST);

    if (!(power & CPUID_80000007_EDX_PSTATES)) {
        tuning->obstacle = NO_SPEED_CONTROL;
    } else if (turbo && !boosts) {
        tuning->obstacle = NO_TURBO;
    } else if (leaf_of(ops, 0x80000008).ebx & CPUID_80000008_EBX_CPPC &&
               value_of(ops, MSR_AMD_CPPC_ENABLE) & 1) {
        tune_cppc(tuning, ops, turbo);
    } else {
        if (boosts && !turbo)
            add_change(tuning, ops, "P-state",
                       (struct msr_change){MSR_AMD_HWCR, HWCR_NO_BOOST, .bits = HWCR_NO_BOOST});
        add_change(tuning, ops, "P-state",
                   (struct msr_change){MSR_AMD_PSTATE_CONTROL, PSTATE_NUMBER, .bits = 0});
    }
}

static void settle(struct tuning *tuning, const char *obstacle)
{
    if (tuning->obstacle || !tuning->count)
        *tuning = (struct tuning){.obstacle = tuning->obstacle ? tuning->obstacle : obstacle};
}

void tuning_for_speed(struct tuning *tuning, const struct pmu_ops *ops, const struct pmu_caps *caps,
                      enum speed speed)
{
    if (caps->features & PMU_HAS_AMD_REGISTERS)
        tune_amd(tuning, ops, speed == SPEED_TURBO);
    else if (caps->vendor == PMU_VENDOR_INTEL)
        tune_intel(tuning, ops, caps, speed == SPEED_TURBO);
    settle(tuning, NO_SPEED_CONTROL);
}

void tuning_for_no_prefetching(struct tuning *tuning, const struct pmu_ops *ops,
                               const struct pmu_caps *caps)
{
    struct msr_change change = {0};

    for (size_t i = 0; i < COUNT_OF(intel_prefetchers); i++)
        if (pmu_core_is_between(caps->core, intel_prefetchers[i].first, intel_prefetchers[i].last))
            change =
                (struct msr_change){intel_prefetchers[i].msr, .bits = intel_prefetchers[i].bits};
    if (caps->features & PMU_HAS_AMD_REGISTERS &&
        leaf_of(ops, 0x80000021).eax & CPUID_80000021_EAX_PREFETCH)
        change = (struct msr_change){MSR_AMD_PREFETCH_CONTROL, .bits = AMD_PREFETCHERS};
    change.mask = change.bits;
    if (change.msr)
        add_change(tuning, ops, "prefetch control", change);
    settle(tuning, "this core has no documented register for that");
}
