#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

#include "kernel/bench/aggregate.h"

#define assert_figure(figure, expected) assert_string_equal(figure_text(figure, 2).text, expected)

static struct summary of_ten(enum aggregate aggregate)
{
    uint64_t longer[] = {9000, 250, 220, 100, 230, 210, 240, 500, 200, 150};
    uint64_t shorter[] = {100, 100, 100, 120, 100, 100, 100, 100, 100, 100};

    return aggregate_readings(longer, shorter, 10, aggregate, 100);
}

TEST(each_aggregate_of_known_readings)
{
    assert_figure(of_ten(AGGREGATE_AVG).value, "1.25"); /* the middle six average 225 */
    assert_figure(of_ten(AGGREGATE_MEDIAN).value, "1.30");
    assert_figure(of_ten(AGGREGATE_MIN).value, "0.00");
    assert_figure(of_ten(AGGREGATE_MAX).value, "88.80");
    assert_figure(of_ten(AGGREGATE_AVG).least, "-0.20");
    assert_figure(of_ten(AGGREGATE_AVG).most, "89.00");
}

static struct figure of_one(uint64_t longer, uint64_t shorter, uint64_t copies)
{
    return aggregate_readings(&longer, &shorter, 1, AGGREGATE_AVG, copies).value;
}

TEST(a_negative_figure_keeps_its_sign_until_it_rounds_to_zero)
{
    assert_figure(of_one(0, 250, 1000), "-0.25");
    assert_figure(of_one(0, 5, 1000), "-0.01");
    assert_figure(of_one(0, 4, 1000), "0.00");
    assert_string_equal(figure_text(of_one(0, 4, 1000), 6).text, "-0.004000");
    assert_figure(of_one(0, UINT64_MAX, 1), "-18446744073709551615.00");
}

static double number(struct figure figure)
{
    return strtod(figure_text(figure, 9).text, NULL);
}

TEST(a_cost_added_to_every_reading_is_found_and_lies_in_the_range)
{
    for (unsigned round = 0; round < 2000; round++) {
        size_t count = 1 + random_below(40);
        uint64_t longer[40], shorter[40], copies = 1 + random_below(1000);
        int64_t cost = (int64_t)random_below(2000) - 1000;

        for (size_t i = 0; i < count; i++) {
            shorter[i] = 1000 + random_below(100000);
            longer[count - 1 - i] = shorter[i] + cost;
        }
        struct summary summary = aggregate_readings(longer, shorter, count, round % 4, copies);

        assert_true(fabs(number(summary.value) - (double)cost / copies) < 1e-8);
        assert_true(number(summary.least) <= number(summary.value));
        assert_true(number(summary.value) <= number(summary.most));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_aggregate_of_known_readings),
        cmocka_unit_test(a_negative_figure_keeps_its_sign_until_it_rounds_to_zero),
        cmocka_unit_test(a_cost_added_to_every_reading_is_found_and_lies_in_the_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
