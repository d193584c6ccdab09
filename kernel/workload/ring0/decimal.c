#include "kernel/workload/ring0/decimal.h"

#include "lib/libc.h"

#define FRACTION_BITS 52
#define EXPONENT_MASK 0x7ff
#define EXPONENT_BIAS 1023

/* Multiplies by `factor` and adds `carry`. */
static void multiply_add(struct decimal *decimal, unsigned factor, uint64_t carry)
{
    for (int i = 0; i < decimal->count || carry; i++) {
        if (i == decimal->count)
            decimal->digits[decimal->count++] = 0;
        carry += decimal->digits[i] * factor;
        decimal->digits[i] = carry % 10;
        carry /= 10;
    }
}

void decimal_from_bits(struct decimal *decimal, uint64_t bits)
{
    int biased = bits >> FRACTION_BITS & EXPONENT_MASK;
    int exponent = (biased ? biased : 1) - EXPONENT_BIAS - FRACTION_BITS;

    decimal->count = decimal->scale = 0;
    multiply_add(decimal, 1, bits % BIT(FRACTION_BITS) | (biased ? BIT(FRACTION_BITS) : 0));
    for (; exponent > 0; exponent--)
        multiply_add(decimal, 2, 0);
    /* A half is five tenths. */
    for (; exponent < 0; exponent++, decimal->scale--)
        multiply_add(decimal, 5, 0);
}

void decimal_round(struct decimal *decimal, int power)
{
    int dropped = power - decimal->scale;

    if (dropped <= 0)
        return;
    unsigned first = decimal_digit(decimal, power - 1);
    bool breaks_tie = decimal_digit(decimal, power) % 2;

    for (int lower = decimal->scale; lower < power - 1; lower++)
        breaks_tie |= decimal_digit(decimal, lower) != 0;
    decimal->count = dropped < decimal->count ? decimal->count - dropped : 0;
    if (decimal->count)
        memmove(decimal->digits, decimal->digits + dropped, decimal->count);
    decimal->scale = power;
    multiply_add(decimal, 1, first > 5 || (first == 5 && breaks_tie));
}
