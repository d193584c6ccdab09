#include "lib/paired_ratio.h"

#include "lib/libc.h"
#include "lib/sort.h"

/* Probabilities and shares are in fixed point. */
#define ONE BIT(60)

size_t signed_rank_cut(size_t pairs, uint64_t odds, uint64_t *room)
{
    uint64_t *chance = room; /* of each sum of the ranks that have one sign, up to the middle one */
    size_t sums = signed_rank_room(pairs), cut = 0;

    memset(chance, 0, sums * sizeof(*chance));
    chance[0] = ONE;
    for (size_t rank = 1; rank <= pairs; rank++)
        for (size_t sum = min_u64(sums, rank * (rank + 1) / 2 + 1); sum-- > 0;)
            chance[sum] = (chance[sum] + (sum >= rank ? chance[sum - rank] : 0) + 1) / 2;
    for (uint64_t tail = chance[0]; tail <= ONE / 2 / odds && cut + 1 < sums; tail += chance[cut])
        cut++;
    return cut;
}

/* The second's share of a pair rises with their ratio. Unlike that it is bounded, and it scatters
 * evenly to both sides when the two are alike, as the test requires. */
static uint64_t share_of_second(uint64_t first, uint64_t second)
{
    return first == second ? ONE / 2 : (uint128_t)second * ONE / ((uint128_t)first + second);
}

/* Each sum is of two of the sorted shares, or twice one. */
static size_t sums_up_to(const uint64_t *shares, size_t count, uint64_t limit)
{
    size_t found = 0, end = count;

    for (size_t i = 0; i < end; i++) {
        while (end > i && shares[i] + shares[end - 1] > limit)
            end--;
        found += end - i;
    }
    return found;
}

/* The least has rank 1. */
static uint64_t sum_of_rank(const uint64_t *shares, size_t count, size_t rank)
{
    uint64_t least = 0, most = 2 * ONE;

    while (least < most) {
        uint64_t middle = (least + most) / 2;

        if (sums_up_to(shares, count, middle) >= rank)
            most = middle;
        else
            least = middle + 1;
    }
    return least;
}

static struct fraction ratio_at(uint64_t sum_of_two_shares)
{
    return (struct fraction){sum_of_two_shares, 2 * ONE - sum_of_two_shares};
}

struct paired_ratio paired_ratio_of(const uint64_t *first, const uint64_t *second, size_t pairs,
                                    size_t cut)
{
    uint64_t shares[MOST_PAIRS];
    size_t sums = pairs * (pairs + 1) / 2;

    for (size_t i = 0; i < pairs; i++)
        shares[i] = share_of_second(first[i], second[i]);
    sort_numbers(shares, pairs);
    uint64_t twice_median =
        sum_of_rank(shares, pairs, (sums + 1) / 2) + sum_of_rank(shares, pairs, sums / 2 + 1);
    struct paired_ratio ratio = {ratio_at(twice_median / 2), .has_interval = cut};

    if (ratio.has_interval) {
        ratio.low = ratio_at(sum_of_rank(shares, pairs, cut));
        ratio.high = ratio_at(sum_of_rank(shares, pairs, sums + 1 - cut));
    }
    return ratio;
}

/* All pairs fall on one side by chance once in 2^(pairs - 1). */
size_t signed_rank_least_pairs(uint64_t odds)
{
    size_t pairs = 1;

    while (BIT(pairs - 1) < odds)
        pairs++;
    return pairs;
}
