#include "internal/support.h"

/* A compiler would turn plain loops into calls to memset and memcpy. */
void pmu_zero(void *memory, size_t size)
{
    __asm__ volatile("rep stosb" : "+D"(memory), "+c"(size) : "a"(0) : "memory");
}

void pmu_copy(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

uint64_t pmu_divide(uint64_t dividend, uint64_t divisor)
{
    uint64_t quotient = 0;
    uint64_t bit = 1;

    while (divisor <= dividend >> 1) {
        divisor <<= 1;
        bit <<= 1;
    }
    for (; bit; bit >>= 1, divisor >>= 1) {
        if (dividend >= divisor) {
            dividend -= divisor;
            quotient |= bit;
        }
    }
    return quotient;
}

void pmu_spin(uint32_t iterations)
{
    __asm__ volatile("1: decl %0; jnz 1b" : "+r"(iterations) : : "cc", "memory");
}

uint64_t pmu_read_tsc(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}
