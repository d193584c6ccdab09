#include "kernel/report/cpuid.h"

#include "arch/cpu.h"
#include "arch/x86.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"

#define SERIAL_NUMBER_LEAF 3
#define MOST_LEAVES        0x100
#define MOST_SUBLEAVES     64

/* The basic leaves, a hypervisor's in its two usual places, and the extended ones. */
static const uint32_t ranges[] = {0, 0x40000000, 0x40000100, 0x80000000};

static const uint32_t with_subleaves[] = {0x4,  0x7,  0xb,  0xd,        0xf,        0x10,      0x12,
                                          0x14, 0x17, 0x18, 0x1b,       0x1d,       0x1e,      0x1f,
                                          0x20, 0x23, 0x24, 0x8000001d, 0x80000020, 0x80000026};

static unsigned subleaves_of(uint32_t leaf)
{
    for (size_t i = 0; i < COUNT_OF(with_subleaves); i++)
        if (with_subleaves[i] == leaf)
            return MOST_SUBLEAVES;
    return 1;
}

/* Past their last level, the leaves of the topology still give an index and an APIC id. */
static bool is_empty(uint32_t leaf, struct cpuid value)
{
    bool is_topology = leaf == 0xb || leaf == 0x1f || leaf == 0x80000026;

    return !value.eax && !value.ebx && (is_topology || (!value.ecx && !value.edx));
}

static void report_leaf(uint32_t leaf)
{
    for (unsigned subleaf = 0; subleaf < subleaves_of(leaf); subleaf++) {
        struct cpuid value = cpuid(leaf, subleaf);

        if (subleaf && is_empty(leaf, value))
            continue;
        log_result("cpuid");
        json_number("cpu", cpu_current()->index);
        json_hex("leaf", leaf);
        json_hex("subleaf", subleaf);
        json_hex("eax", value.eax);
        json_hex("ebx", value.ebx);
        json_hex("ecx", value.ecx);
        json_hex("edx", value.edx);
        json_end();
    }
}

void report_cpuid_records(void)
{
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        uint32_t last = cpuid(ranges[i], 0).eax;

        for (uint32_t leaf = ranges[i]; last - ranges[i] < MOST_LEAVES && leaf <= last; leaf++)
            if (leaf != SERIAL_NUMBER_LEAF)
                report_leaf(leaf);
    }
}
