/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * RAPL's energy meters, from the SDM and AMD's PPRs. Each CPU has its own, which follow its time
 * and its instructions by round figures.
 */
#include "qemu/osdep.h"

#include <math.h>

#include "registers.h"

#define INTEL_POWER_UNIT 0x606
#define INTEL_PACKAGE    0x611
#define INTEL_MEMORY     0x619
#define INTEL_CORES      0x639
#define INTEL_GRAPHICS   0x641
#define INTEL_PLATFORM   0x64d
#define AMD_POWER_UNIT   0xc0010299
#define AMD_CORE         0xc001029a
#define AMD_PACKAGE      0xc001029b

#define INTEL_UNIT_BITS 14
#define AMD_UNIT_BITS   16
#define OTHER_UNITS     0xa0003 /* of time and of power */

#define CORE_WATTS               5
#define REST_OF_PACKAGE_WATTS    10
#define MEMORY_WATTS             2
#define INSTRUCTIONS_A_NANOJOULE 2
#define NANO                     1e-9

/* A meter is a tenth of a joule from wrapping at first, so that software must cope with that. */
static Register meter(const Pmu *pmu, double watts, bool has_core)
{
    double joules = watts * (double)pmu->tsc / (pmu->core->tsc_khz * 1e3) - 0.1;

    if (has_core) {
        joules += (double)pmu->instructions / INSTRUCTIONS_A_NANOJOULE * NANO;
    }
    joules *= 1 << (core_is_amd(pmu->core) ? AMD_UNIT_BITS : INTEL_UNIT_BITS);
    return constant_register((uint32_t)(int64_t)floor(joules));
}

Register energy_register(Pmu *pmu, uint32_t address)
{
    const Core *core = pmu->core;
    bool is_intel =
        core->dialect >= DIALECT_NEHALEM && core->dialect <= DIALECT_GRACEMONT && !core->kvm;
    bool is_amd = core_leaf(core, 0x80000007, 0).edx & CPUID_APM_RAPL;

    switch (address) {
    case INTEL_POWER_UNIT:
        return only_if(is_intel, constant_register(OTHER_UNITS | INTEL_UNIT_BITS << 8));
    case AMD_POWER_UNIT:
        return only_if(is_amd, constant_register(OTHER_UNITS | AMD_UNIT_BITS << 8));
    case INTEL_PACKAGE:
    case AMD_PACKAGE:
        return only_if(address == AMD_PACKAGE ? is_amd : is_intel,
                       meter(pmu, CORE_WATTS + REST_OF_PACKAGE_WATTS, true));
    case INTEL_CORES:
    case AMD_CORE:
        return only_if(address == AMD_CORE ? is_amd : is_intel, meter(pmu, CORE_WATTS, true));
    case INTEL_MEMORY:
        return only_if(is_intel, meter(pmu, MEMORY_WATTS, false));
    case INTEL_GRAPHICS:
    case INTEL_PLATFORM:
        return only_if(is_intel, constant_register(0));
    default:
        return speed_register(pmu, address);
    }
}
