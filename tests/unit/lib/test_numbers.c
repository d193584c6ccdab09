#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/crc32.h"
#include "lib/number.h"
#include "lib/sort.h"
#include "lib/statistics.h"

static uint64_t parsed(bool (*parse)(const char *, uint64_t *), const char *text)
{
    uint64_t value;

    assert_true(parse(text, &value));
    return value;
}

TEST(reads_what_printf_wrote)
{
    for (int i = 0; i < 2000; i++) {
        uint64_t value = random_magnitude();
        char text[32];

        snprintf(text, sizeof(text), i % 2 ? "%lu" : "0X%lX", value);
        assert_int_equal(parsed(parse_count, text), value);
    }
}

TEST(counts_are_decimal_and_sizes_binary)
{
    assert_int_equal(parsed(parse_count, "2M"), 2000000);
    assert_int_equal(parsed(parse_count, "1,234_567"), 1234567);
    assert_int_equal(parsed(parse_count, "010"), 10);
    assert_int_equal(parsed(parse_size, "16k"), 16384);
    assert_int_equal(parsed(parse_size, "3GiB"), UINT64_C(3) << 30);
}

TEST(refuses_what_is_no_count)
{
    static const char *const bad[] = {"",
                                      "-1",
                                      "1.5",
                                      "1,5",
                                      "1,2345",
                                      "0x",
                                      "12q",
                                      " 1",
                                      "18446744073709551616",
                                      "18446744074G"};
    uint64_t value;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_count(bad[i], &value));
}

TEST(reads_fractions)
{
    uint64_t value;

    assert_string_equal(scan_millionths("2.0500009%", &value), "%");
    assert_int_equal(value, 2050000);
    assert_null(scan_millionths("99999999999999999", &value));
}

TEST(spread_is_the_standard_error_of_the_mean)
{
    for (int round = 0; round < 500; round++) {
        struct statistics statistics = {0};
        uint64_t base = random_magnitude() >> 18, range = 1 + (random_magnitude() >> 18),
                 values[40];
        size_t count = 2 + random_below(COUNT_OF(values) - 2);
        long double sum = 0, squares = 0;

        for (size_t i = 0; i < count; i++) {
            statistics_add(&statistics, values[i] = 1 + base + random_below(range));
            sum += values[i];
        }
        for (size_t i = 0; i < count; i++) {
            squares += powl(values[i] - sum / count, 2);
            assert_in_range(values[i], statistics.min, statistics.max);
        }
        long double ppm = 1e6L * sqrtl(squares / (count - 1) / count) / (sum / count);

        assert_true(fabsl(statistics_mean(&statistics) - sum / count) <= 0.5);
        assert_true(fabsl(statistics_spread_ppm(&statistics) - ppm) <= 2);
    }
}

/* The check value of CRC-32/ISO-HDLC in every catalogue of CRCs. */
TEST(crc_has_the_published_check_value)
{
    assert_int_equal(crc32_update(crc32_update(0, "1234", 4), "56789", 5), 0xcbf43926);
}

static int by_bytes(const void *a, const void *b)
{
    return __builtin_memcmp(a, b, 11);
}

TEST(sorts_as_qsort_does)
{
    for (size_t count = 0; count < 70; count++) {
        char ours[70][11] = {0}, theirs[70][11] = {0};

        for (size_t i = 0; i < count * 11; i++)
            ours[i / 11][i % 11] = theirs[i / 11][i % 11] = random_below(2);
        sort(ours, count, 11, by_bytes);
        qsort(theirs, count, 11, by_bytes);
        assert_memory_equal(ours, theirs, sizeof(ours));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_printf_wrote),
        cmocka_unit_test(counts_are_decimal_and_sizes_binary),
        cmocka_unit_test(refuses_what_is_no_count),
        cmocka_unit_test(reads_fractions),
        cmocka_unit_test(spread_is_the_standard_error_of_the_mean),
        cmocka_unit_test(crc_has_the_published_check_value),
        cmocka_unit_test(sorts_as_qsort_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
