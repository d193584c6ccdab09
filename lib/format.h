/*
 * A subset of printf: %s %c %d %u %x %X %%, the sizes l, ll and z, a width or `*`, a precision for
 * %s, and the flags `-`, `0`, `#` (0x in front) and `'` (commas between thousands).
 */
#ifndef LIB_FORMAT_H
#define LIB_FORMAT_H

#include <stdarg.h>

#include "lib/base.h"

typedef void format_sink(void *context, char c);

void format_stream(format_sink *sink, void *context, const char *pattern, va_list arguments);

/* Write into `buffer`, cutting what does not fit, and return it. `size` is at least 1. */
char *format(char *buffer, size_t size, const char *pattern, ...) PRINTF_LIKE(3, 4);
char *format_list(char *buffer, size_t size, const char *pattern, va_list arguments);

/* The same, after the text that `buffer` already holds. */
char *format_append(char *buffer, size_t size, const char *pattern, ...) PRINTF_LIKE(3, 4);

/* A value to pass straight to %s: `format_ratio(2, 3, 2).text` is "0.67". */
struct ratio_text {
    char text[40];
};

/* `numerator / denominator`, rounded to at most 18 `decimals`. A zero denominator gives zero. */
struct ratio_text format_ratio(uint128_t numerator, uint128_t denominator, unsigned decimals);
struct ratio_text format_ratio_with_commas(uint128_t numerator, uint128_t denominator,
                                           unsigned decimals);

#endif
