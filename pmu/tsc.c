/* In a file of its own, so that a test can link another clock in its place. */
#include "internal/support.h"

uint64_t pmu_read_tsc(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}
