/* Waiting and telling the time: in a file of their own, so that a test can link others. */
#include "internal/support.h"

uint64_t pmu_read_tsc(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}

void pmu_spin(uint32_t iterations)
{
    __asm__ volatile("1: decl %0; jnz 1b" : "+r"(iterations) : : "cc", "memory");
}
