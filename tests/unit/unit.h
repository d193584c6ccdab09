/* cmocka with the headers that it needs, and seeded randomness for property tests. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* SplitMix64, from the same seed in every run. */
static inline uint64_t random_bits(void)
{
    static uint64_t state;
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint64_t random_below(uint64_t limit)
{
    return random_bits() % limit;
}

/* Small and large values are equally likely. */
static inline uint64_t random_magnitude(void)
{
    return random_bits() >> random_below(64);
}

#endif
