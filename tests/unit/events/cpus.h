/* The capabilities of a CPU with a given signature, and with as full a PMU as its vendor makes. */
#ifndef TESTS_UNIT_EVENTS_CPUS_H
#define TESTS_UNIT_EVENTS_CPUS_H

#include <string.h>

#include "pmu/events/events.h"

struct signature {
    const char *vendor;
    uint32_t family, model, stepping;
    uint32_t native_model; /* leaf 0x1A's EAX on a hybrid part */
};

/* clang-format off */
#define INTEL_CPU(...) {"GenuineIntel", 6, .model = __VA_ARGS__}
#define AMD_CPU(...)   {"AuthenticAMD", .family = __VA_ARGS__}
/* clang-format on */

static inline uint32_t signature_eax(const struct signature *cpu)
{
    uint32_t base = cpu->family < 0xf ? cpu->family : 0xf;

    return (cpu->family - base) << 20 | (cpu->model >> 4) << 16 | base << 8 |
           (cpu->model & 0xf) << 4 | cpu->stepping;
}

static inline void signature_cpuid(void *context, uint32_t leaf, uint32_t subleaf,
                                   struct pmu_cpuid *out)
{
    const struct signature *cpu = context;
    bool amd = strcmp(cpu->vendor, "AuthenticAMD") == 0 || strcmp(cpu->vendor, "HygonGenuine") == 0;
    bool perfctr_core = amd && cpu->family >= 0x15 && cpu->family != 0x16;
    const struct {
        uint32_t leaf, subleaf;
        struct pmu_cpuid value;
    } leaves[] = {
        {0x1, 0, {signature_eax(cpu), 0, 0, 0}},
        {0x7, 0, {1, 1 << 11 /* RTM */, 0, cpu->native_model ? 1 << 15 : 0}},
        {0x7, 1, {1 << 8 /* leaf 0x23 */, 0, 0, 0}},
        {0xa, 0, {0x07300806, 0, 0, 0x0603}},
        {0x1a, 0, {cpu->native_model, 0, 0, 0}},
        {0x23, 0, {0x3, 0x3, 0, 0}},
        {0x23, 1, {0x3ff, 0x7f, 0, 0}},
        {0x80000000, 0, {0x80000001, 0, 0, 0}},
        {0x80000001, 0, {0, 0, perfctr_core ? 1 << 23 : 0, 0}},
    };

    *out = (struct pmu_cpuid){0};
    for (size_t i = 0; i < sizeof leaves / sizeof *leaves; i++)
        if (leaves[i].leaf == leaf && leaves[i].subleaf == subleaf)
            *out = leaves[i].value;
    if (leaf == 0) {
        out->eax = amd ? 1 : 0x23;
        memcpy(&out->ebx, cpu->vendor, 4);
        memcpy(&out->edx, cpu->vendor + 4, 4);
        memcpy(&out->ecx, cpu->vendor + 8, 4);
    }
}

static inline struct pmu_caps caps_of(struct signature cpu)
{
    struct pmu_ops ops = {.size = sizeof ops, .context = &cpu, .cpuid = signature_cpuid};
    struct pmu_caps caps;

    pmu_identify(&ops, &caps);
    return caps;
}

#define CAPS(...) caps_of((struct signature)__VA_ARGS__)

#define CORE2_CPU    INTEL_CPU(0x17)
#define SKYLAKE_CPU  INTEL_CPU(0x5e)
#define ICE_LAKE_CPU INTEL_CPU(0x7e)
#define ALDER_LAKE_P INTEL_CPU(0x97, .native_model = 0x40000001)
#define ALDER_LAKE_E INTEL_CPU(0x97, .native_model = 0x20000001)
#define FUTURE_CPU   INTEL_CPU(0xfe)
#define K7_CPU       AMD_CPU(0x06, 0x0a)
#define K8_CPU       AMD_CPU(0x0f, 0x6b)
#define ZEN2_CPU     AMD_CPU(0x17, 0x31)
#define ZEN4_CPU     AMD_CPU(0x19, 0x11)

#endif
