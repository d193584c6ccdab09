#include "tests/unit/unit.h"

#include <stdio.h>

#include "lib/format.h"
#include "lib/problem.h"

#define ASSERT_AS_PRINTF(...)                                                                      \
    do {                                                                                           \
        char ours[128], theirs[128];                                                               \
        snprintf(theirs, sizeof(theirs), __VA_ARGS__);                                             \
        assert_string_equal(format(ours, sizeof(ours), __VA_ARGS__), theirs);                      \
    } while (0)

TEST(agrees_with_the_c_library)
{
    for (int i = 0; i < 2000; i++) {
        uint64_t value = random_magnitude();
        int width = random_below(24);

        ASSERT_AS_PRINTF("%lu|%*lu|%-*lu|%0*lx", value, width, value, width, value, width, value);
        ASSERT_AS_PRINTF("%d|%ld|%05d|%X|%#lx", (int)value, (long)value, (int)value,
                         (unsigned)value, value | 1);
        ASSERT_AS_PRINTF("%*s|%-9s|%.*s|%c%%", width, "abc", "de", width, "truncated", 'x');
    }
}

TEST(groups_thousands)
{
    char text[40];

    assert_string_equal(format(text, sizeof(text), "%'u %'u", 999, 1000), "999 1,000");
    assert_string_equal(format(text, sizeof(text), "%'28lu", UINT64_MAX),
                        "  18,446,744,073,709,551,615");
}

TEST(cuts_what_does_not_fit)
{
    char text[6];

    format(text, sizeof(text), "%s", "abc");
    assert_string_equal(format_append(text, sizeof(text), "%u", 12345), "abc12");
    assert_string_equal(format_append(text, sizeof(text), "more"), "abc12");
}

TEST(ratios_round_to_nearest)
{
    assert_string_equal(format_ratio(2, 3, 2).text, "0.67");
    assert_string_equal(format_ratio(1999, 1000, 2).text, "2.00");
    assert_string_equal(format_ratio(1, 2000, 4).text, "0.0005");
    assert_string_equal(format_ratio(UINT64_MAX, 1, 6).text, "18446744073709551615.000000");
    assert_string_equal(format_ratio(7, 0, 1).text, "0.0");
}

static const char *unknown(const char *word, struct problem *problem)
{
    static const char *const known[] = {"cycles", "branches", "branch-misses", "loop"};
    struct suggestion suggestion = {.word = word};

    for (size_t i = 0; i < COUNT_OF(known); i++)
        suggestion_offer(&suggestion, known[i]);
    assert_false(problem_unknown(problem, "word", &suggestion, "look it up"));
    return problem->text;
}

TEST(suggests_only_what_is_near)
{
    struct problem problem;

    assert_string_equal(unknown("cycels", &problem),
                        "unknown word 'cycels': did you mean 'cycles'?");
    assert_string_equal(unknown("LOPO", &problem), "unknown word 'LOPO': did you mean 'loop'?");
    assert_string_equal(unknown("bran", &problem), "unknown word 'bran': did you mean 'branches'?");
    assert_string_equal(unknown("zebra", &problem), "unknown word 'zebra': look it up");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_c_library),  cmocka_unit_test(groups_thousands),
        cmocka_unit_test(cuts_what_does_not_fit),     cmocka_unit_test(ratios_round_to_nearest),
        cmocka_unit_test(suggests_only_what_is_near),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
