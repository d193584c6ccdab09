/* The verdicts of `compare`, on seeded noise whose true ratio is known. */
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "arch/memory.h"
#include "kernel/measure/comparison.h"

#define TRIALS      2000
#define ROUNDS      20
#define MOST_EVENTS 12
#define LEVEL       1e7

/* These stand in for kernel/log/progress.c and arch/tsc.c. */
void progress_add(struct progress *progress, uint64_t runs)
{
    progress->total += runs;
}

void progress_step(struct progress *progress)
{
    progress->done++;
}

uint64_t tsc_to_ns(uint64_t ticks)
{
    return ticks;
}

/* These stand in for arch/memory.c. Nothing that is taken outlasts the next taking. */
void *memory_scratch(uint64_t size, uint64_t alignment)
{
    static _Alignas(16) uint8_t memory[64 * KIB];

    (void)alignment;
    return size <= sizeof(memory) ? memset(memory, 0, size) : NULL;
}

struct memory_mark memory_mark(void)
{
    return (struct memory_mark){0};
}

void memory_release(struct memory_mark mark)
{
    (void)mark;
}

static double uniform(void)
{
    return ((double)(random_bits() >> 11) + 0.5) / (double)BIT(53);
}

/* Each gives a count's true level in the `run`th run of all. */
typedef double noise(unsigned run);

static double normal(unsigned run)
{
    (void)run;
    return LEVEL * (1 + 0.01 * sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform()));
}

static double skewed(unsigned run)
{
    (void)run;
    return LEVEL * (1 - 0.01 * log(uniform()));
}

static double with_outliers(unsigned run)
{
    return normal(run) * (uniform() < 0.03 ? 3 : 1);
}

static double drifting(unsigned run)
{
    return normal(run) * (1 + 0.005 * run);
}

static double few_events(unsigned run)
{
    (void)run;
    return (double)random_below(2);
}

struct trial {
    noise *level;
    double ratio;
    size_t events;
    unsigned rounds;
};

/* As `compare` does it without -r. */
static void run_rounds(const struct trial *trial, struct contender *contenders)
{
    static char memory[64 * KIB];
    struct arena arena = {memory, memory + sizeof(memory)};

    for (unsigned run = 0; run < 2 * trial->rounds; run++) {
        unsigned which = (run + run / 2) % 2;
        struct count counts[MOST_EVENTS];

        for (size_t i = 0; i < trial->events; i++) {
            counts[i] = (struct count){.name = "cycles", .status = PMU_COUNTED};
            statistics_add(&counts[i].value,
                           (uint64_t)(trial->level(run) * (which ? trial->ratio : 1)));
        }
        assert_true(contender_add_round(
            &contenders[which], &(struct measurement){.count = trial->events, .counts = counts},
            trial->rounds, &arena));
        if (run % 2 && contender_is_settled(contenders) && contender_is_settled(contenders + 1))
            break;
    }
}

/* In percent of the trials. */
struct tally {
    double any_claim, first_is_more, first_covers;
};

static double value_of(struct fraction fraction)
{
    return (double)fraction.numerator / (double)fraction.denominator;
}

static struct tally try(struct trial trial)
{
    struct tally tally = {0};

    for (unsigned i = 0; i < TRIALS; i++) {
        struct contender contenders[2] = {0};
        struct confidence confidence;
        bool claims = false;

        run_rounds(&trial, contenders);
        assert_true(contender_summarise(contenders) && contender_summarise(contenders + 1));
        assert_true(comparison_choose_confidence(contenders, 2, &confidence));
        for (const struct gathered *each = contenders[1].counts; each; each = each->next) {
            struct comparison found =
                comparison_of(&contender_find(contenders, each)->count, &each->count, confidence);

            claims |= found.verdict == VERDICT_MORE || found.verdict == VERDICT_LESS;
            if (each->event)
                continue;
            tally.first_is_more += 100.0 / TRIALS * (found.verdict == VERDICT_MORE);
            tally.first_covers += 100.0 / TRIALS *
                                  (value_of(found.ratio.low) <= trial.ratio &&
                                   trial.ratio <= value_of(found.ratio.high));
        }
        tally.any_claim += 100.0 / TRIALS * claims;
    }
    return tally;
}

TEST(identical_inputs_differ_in_at_most_one_trial_in_twenty)
{
    noise *const kinds[] = {normal, skewed, with_outliers, drifting, few_events};
    const size_t events[] = {1, 4, MOST_EVENTS};

    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < COUNT_OF(events); i++) {
            double claims = try((struct trial){kinds[kind], 1, events[i], ROUNDS}).any_claim;

            printf("noise %zu, %zu events: false claims in %.2f%%\n", kind, events[i], claims);
            assert_true(claims <= 5);
        }
    }
}

TEST(three_percent_are_found_in_noise_of_one)
{
    const struct trial trials[] = {{normal, 1.03, 4, ROUNDS},
                                   {skewed, 1.03, 4, ROUNDS},
                                   {drifting, 1.03, 4, ROUNDS},
                                   {with_outliers, 1.03, 4, 2 * ROUNDS},
                                   {normal, 1.03, 1, 10}};

    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        struct tally tally = try(trials[i]);

        printf("trial %zu: found in %.2f%%, covered in %.2f%%\n", i, tally.first_is_more,
               tally.first_covers);
        assert_true(tally.first_is_more >= 95 && tally.first_covers >= 98);
    }
}

/* One more than the critical values in the published tables of Wilcoxon's test, two-sided. */
TEST(the_cut_is_that_of_the_tables)
{
    static const struct {
        size_t pairs, odds, cut;
    } rows[] = {{5, 20, 0},  {6, 20, 1},    {10, 20, 9},   {20, 20, 53},  {30, 20, 138},
                {7, 100, 0}, {8, 100, 1},   {10, 100, 4},  {20, 100, 38}, {30, 100, 110},
                {1, 100, 0}, {50, 20, 435}, {50, 100, 374}};
    static uint64_t room[MOST_PAIRS * MOST_PAIRS];

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(signed_rank_cut(rows[i].pairs, rows[i].odds, room), rows[i].cut);

    assert_int_equal(signed_rank_least_pairs(20), 6);
    assert_int_equal(signed_rank_least_pairs(100), 8);

    /* The normal approximation: the mean less 2.5758 standard deviations. */
    double cut = 1000.0 * 1001 / 4 - 2.5758 * sqrt(1000.0 * 1001 * 2001 / 24);

    assert_true(fabs((double)signed_rank_cut(MOST_PAIRS, 100, room) - cut) < 20);
}

TEST(zeros_and_huge_counts_have_a_ratio)
{
    const uint64_t zeros[] = {0, 0, 0}, ones[] = {1, 1, 1}, half[] = {BIT(62), BIT(62), BIT(62)},
                   huge[] = {BIT(63), BIT(63), BIT(63)};

    assert_true(value_of(paired_ratio_of(zeros, zeros, 3, 0).estimate) == 1);
    assert_int_equal(paired_ratio_of(zeros, ones, 3, 0).estimate.denominator, 0);
    assert_int_equal(paired_ratio_of(ones, zeros, 3, 0).estimate.numerator, 0);
    assert_true(fabs(value_of(paired_ratio_of(half, huge, 3, 1).high) - 2) < 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identical_inputs_differ_in_at_most_one_trial_in_twenty),
        cmocka_unit_test(three_percent_are_found_in_noise_of_one),
        cmocka_unit_test(the_cut_is_that_of_the_tables),
        cmocka_unit_test(zeros_and_huge_counts_have_a_ratio),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
