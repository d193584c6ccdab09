/* Reading numbers. Every function fails on overflow rather than wrap. */
#ifndef LIB_NUMBER_H
#define LIB_NUMBER_H

#include "lib/base.h"

/* The value of a hexadecimal digit, or -1. */
int hex_digit(char c);

/* Decimal, or hexadecimal after 0x. Returns where the number ends, or NULL if there is none. */
const char *scan_number(const char *text, uint64_t *value);

/* Digits with an optional fraction, in millionths: "2.5" gives 2,500,000. */
const char *scan_millionths(const char *text, uint64_t *millionths);

/* A number that may group thousands with `,` or `_` and end in K, M or G, powers of 1000. */
const char *scan_count(const char *text, uint64_t *value);

/* The whole of `text` as a count, or as a size, where K, M, G (KB, KiB...) are powers of 1024. */
bool parse_count(const char *text, uint64_t *value);
bool parse_size(const char *text, uint64_t *bytes);

#endif
