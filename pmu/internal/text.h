/* The library's one formatter. */
#ifndef PMU_TEXT_H
#define PMU_TEXT_H

#include "../ops.h"

/*
 * Writes `pattern` with {0} replaced by strings[0], {1} by strings[1] and so on, and returns the
 * length. What does not fit in `size`, which is at least 1, is cut; the result is always a string.
 */
size_t pmu_format(char *buffer, size_t size, const char *pattern, const char *const *strings);
#define PMU_FORMAT(buffer, size, pattern, ...)                                                     \
    pmu_format(buffer, size, pattern, (const char *const[]){__VA_ARGS__})

enum pmu_number_style {
    PMU_DECIMAL,
    PMU_THOUSANDS, /* decimal, with commas */
    PMU_HEXADECIMAL,
};

#define PMU_NUMBER_SIZE sizeof "18,446,744,073,709,551,615"

/* Writes a number, with spaces before it to fill `columns`, and returns where it starts. */
const char *pmu_format_number(char buffer[PMU_NUMBER_SIZE], uint64_t number,
                              enum pmu_number_style style, size_t columns);

#endif
