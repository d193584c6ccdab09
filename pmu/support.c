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

/* Long multiplication, in which the product so far is kept as a quotient and a remainder. */
uint64_t pmu_scale(uint64_t value, uint64_t multiplier, uint64_t divisor)
{
    uint64_t whole = pmu_divide(value, divisor), part = value - whole * divisor;
    uint64_t quotient = 0, remainder = 0;

    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1) {
        quotient *= 2;
        remainder *= 2;
        if (remainder >= divisor) {
            remainder -= divisor;
            quotient++;
        }
        if (multiplier & bit)
            remainder += part;
        if (remainder >= divisor) {
            remainder -= divisor;
            quotient++;
        }
    }
    return whole * multiplier + quotient;
}
