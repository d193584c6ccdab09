#include "kernel/sample/period.h"

#include "arch/tsc.h"

#define DEFAULT_SAMPLES 5000

/* Samples that came closer together would be mostly of the handler's own making. */
#define FEWEST_TICKS_APART 5000

#define LARGEST_DIVISOR 1000

static bool has_small_factor(uint64_t period)
{
    for (uint64_t divisor = 2; divisor <= LARGEST_DIVISOR && divisor < period; divisor++)
        if (period % divisor == 0)
            return true;
    return false;
}

uint64_t period_without_small_factor(uint64_t at_least)
{
    while (has_small_factor(at_least))
        at_least++;
    return at_least;
}

uint64_t period_choose(uint64_t events, uint64_t ticks, uint64_t hertz, uint64_t shortest)
{
    uint64_t samples = min_u64(ticks / FEWEST_TICKS_APART + 1, DEFAULT_SAMPLES);
    uint64_t period =
        hertz ? (uint128_t)events * tsc_rate().hz / max_u64(ticks, 1) / hertz : events / samples;

    return period_without_small_factor(max_u64(period, shortest));
}
