#include "kernel/machine/trapping.h"

#include "arch/x86.h"

#define TRIES                 15
#define LEAF_1_ECX_HYPERVISOR BIT(31)

/* More than reading a counter takes on silicon, and less than any VM exit. */
#define FEWEST_TRAP_TICKS 300

static uint64_t fenced_tsc(void)
{
    __asm__ volatile("mfence; lfence" : : : "memory");
    uint64_t tsc = rdtsc();

    __asm__ volatile("lfence" : : : "memory");
    return tsc;
}

__attribute__((noinline)) static uint64_t least_ticks(timed_access *access, uint32_t index)
{
    uint64_t least = UINT64_MAX;

    for (unsigned i = 0; i < TRIES; i++) {
        uint64_t start = fenced_tsc();

        access(index);
        least = min_u64(least, fenced_tsc() - start);
    }
    return least;
}

static void no_access(uint32_t index)
{
    (void)index;
}

static void timed_cpuid(uint32_t leaf)
{
    cpuid(leaf, 0);
}

void timed_rdmsr(uint32_t msr)
{
    rdmsr(msr);
}

uint64_t trapping_ticks(timed_access *access, uint32_t index)
{
    uint64_t empty = least_ticks(no_access, 0);

    return max_u64(least_ticks(access, index), empty) - empty;
}

static bool is_guest(void)
{
    return cpuid(1, 0).ecx & LEAF_1_ECX_HYPERVISOR;
}

/* Every hypervisor intercepts CPUID, which therefore shows what an exit costs here. */
bool trapping_is_likely(uint64_t ticks)
{
    return is_guest() && ticks >= max_u64(FEWEST_TRAP_TICKS, trapping_ticks(timed_cpuid, 0) / 2);
}

enum pmu_access trapping_of_counter(uint32_t msr)
{
    if (!is_guest())
        return PMU_ACCESS_DIRECT;
    return trapping_is_likely(trapping_ticks(timed_rdmsr, msr)) ? PMU_ACCESS_TRAPPED
                                                                : PMU_ACCESS_PASSED_THROUGH;
}

const char *pmu_access_name(enum pmu_access access)
{
    if (access == PMU_ACCESS_DIRECT)
        return NULL;
    return access == PMU_ACCESS_TRAPPED ? "trapped" : "passed-through";
}

const char *pmu_access_text(enum pmu_access access)
{
    return access == PMU_ACCESS_TRAPPED ? "trapped: the hypervisor emulates each access"
                                        : "passed through: the counters are read with no VM exit";
}
