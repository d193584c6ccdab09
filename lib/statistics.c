#include "lib/statistics.h"

static uint128_t distance(uint128_t a, uint128_t b)
{
    return a > b ? a - b : b - a;
}

static uint64_t square_root(uint128_t value)
{
    uint64_t root = 0;

    for (uint64_t bit = BIT(63); bit; bit >>= 1)
        if ((uint128_t)(root | bit) * (root | bit) <= value)
            root |= bit;
    return root;
}

void statistics_add(struct statistics *statistics, uint64_t value)
{
    if (statistics->count++ == 0)
        statistics->first = statistics->min = statistics->max = value;
    uint128_t deviation = distance(value, statistics->first);

    statistics->min = min_u64(statistics->min, value);
    statistics->max = max_u64(statistics->max, value);
    statistics->sum += value;
    statistics->squared_deviations += deviation * deviation;
}

uint64_t statistics_mean(const struct statistics *statistics)
{
    return statistics->count ? (statistics->sum + statistics->count / 2) / statistics->count : 0;
}

uint64_t statistics_spread_ppm(const struct statistics *statistics)
{
    uint128_t n = statistics->count;

    if (n < 2 || !statistics->sum)
        return 0;
    /* error / mean = sqrt((n * sum(d^2) - sum(d)^2) / (n - 1)) / sum */
    uint128_t deviations = distance(statistics->sum, n * statistics->first);
    uint128_t radicand = n * statistics->squared_deviations - deviations * deviations;
    unsigned fraction_bits = radicand >> 88 ? 0 : 20;
    uint128_t root = square_root((radicand << 2 * fraction_bits) / (n - 1));

    return (root * 1000000 >> fraction_bits) / statistics->sum;
}
