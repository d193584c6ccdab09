/* cmocka with the headers that it needs, and seeded randomness for property tests. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/random.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* From the same seed in every run. */
static inline uint64_t random_bits(void)
{
    static uint64_t state;

    return random_next(&state);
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
