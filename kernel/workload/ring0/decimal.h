/* The exact decimal digits of a double, found with integers alone. */
#ifndef KERNEL_WORKLOAD_RING0_DECIMAL_H
#define KERNEL_WORKLOAD_RING0_DECIMAL_H

#include "lib/base.h"

struct decimal {
    uint8_t digits[768]; /* least significant first; no double has more */
    int count;           /* 0 for zero */
    int scale;           /* the power of ten of digits[0] */
};

/* The magnitude of the finite double that has these bits. */
void decimal_from_bits(struct decimal *decimal, uint64_t bits);

/* Rounds to a multiple of ten to the `power`, ties to even. */
void decimal_round(struct decimal *decimal, int power);

/* The digit that is worth ten to the `power`. */
static inline unsigned decimal_digit(const struct decimal *decimal, int power)
{
    int index = power - decimal->scale;

    return index >= 0 && index < decimal->count ? decimal->digits[index] : 0;
}

/* The power of ten of the leading digit; 0 for zero. */
static inline int decimal_exponent(const struct decimal *decimal)
{
    return decimal->count ? decimal->scale + decimal->count - 1 : 0;
}

#endif
