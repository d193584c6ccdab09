/* The workloads' printf, against the host's. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernel/workload/ring0/printf.h"
#include "tests/unit/unit.h"

#define ROUNDS 20000

static char printed[2048];

static void append(void *length, char c)
{
    printed[(*(size_t *)length)++] = c;
}

static int print(const char *pattern, va_list arguments)
{
    size_t length = 0;
    int count = printf_stream(append, &length, pattern, arguments);

    printed[length] = '\0';
    return count;
}

static void compare(const char *pattern, ...)
{
    char expected[sizeof(printed)];
    va_list ours, theirs;

    va_start(ours, pattern);
    va_copy(theirs, ours);
    if (print(pattern, ours) != vsnprintf(expected, sizeof(expected), pattern, theirs) ||
        strcmp(printed, expected) != 0)
        fail_msg("'%s' gives '%s', not '%s'", pattern, printed, expected);
    va_end(theirs);
    va_end(ours);
}

static void expect(const char *expected, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    print(pattern, arguments);
    va_end(arguments);
    assert_string_equal(printed, expected);
}

/* It takes a width and a precision before the value. */
static const char *random_pattern(const char *flags, const char *size, const char *letters)
{
    static char pattern[32];
    char *next = pattern;

    *next++ = '%';
    for (; *flags; flags++)
        if (!random_below(3))
            *next++ = *flags;
    sprintf(next, "*.*%s%c|", size, letters[random_below(strlen(letters))]);
    return pattern;
}

static int random_amount(void)
{
    return (int)random_below(40) - 15;
}

TEST(integers)
{
    static const char *const sizes[] = {"hh", "h", "", "l", "ll", "z", "j", "t"};

    for (unsigned round = 0; round < ROUNDS; round++)
        compare(random_pattern("-+ 0#", sizes[round % COUNT_OF(sizes)], "diuoxX"), random_amount(),
                random_amount(), random_below(2) ? random_magnitude() : -random_magnitude());
}

TEST(doubles)
{
    static const double edges[] = {
        0,        -0.0, 0.5,  1.5,     2.5,     0.125,        9.9999995,
        999999.5, 1e-5, 1e23, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1.fffffffffffffp-1022,
        INFINITY, NAN};

    for (unsigned round = 0; round < ROUNDS; round++) {
        double value = ldexp((double)(int64_t)random_bits() / (double)BIT(random_below(64)),
                             -(int)random_below(70));

        if (round % 4 == 0)
            value = edges[random_below(COUNT_OF(edges))];
        /* glibc drops the zeros of %#g when rounding carries into a new digit. */
        compare(random_pattern("-+ 0#", "", "feEF"), random_amount(), random_amount(), value);
        compare(random_pattern("-+ 0", "l", "gG"), random_amount(), random_amount(), value);
    }
    expect("1.00000 1.00000e+06", "%#g %#g", 1.0, 999999.5);
}

TEST(text_and_mixed_arguments)
{
    compare("%5s|%-5s|%.2s|%c|%3c|100%%|%p", "ab", "ab", "abc", 'x', 'y', printed);
    compare("%d %f %s %d %d %d %d %f %f %f %f %f %f %f %f %d", 1, 2.0, "3", 4, 5, 6, 7, 8.0, 9.0,
            10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16);
    expect("(null) 1 %Lf %s", "%s %d %Lf %s", NULL, 1, 1.0L, "unread");
    expect("50%", "50%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(doubles),
        cmocka_unit_test(text_and_mixed_arguments),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
