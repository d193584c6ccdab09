/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SSE's sums and products on the host's FPU, wherever they would change no flag. QEMU uses that
 * only once the inexact flag is set, and so never for a program whose numbers are whole.
 */
#ifndef PMU_ARITHMETIC_H
#define PMU_ARITHMETIC_H

#include <float.h>
#include <math.h>

#include "fpu/softfloat.h"

#define QUICK_ARITHMETIC(bits, Host, fraction_bits, least)                                         \
    typedef union {                                                                                \
        float##bits soft;                                                                          \
        Host host;                                                                                 \
    } Float##bits;                                                                                 \
                                                                                                   \
    static inline bool are_plain_##bits(float##bits a, float##bits b, const float_status *status)  \
    {                                                                                              \
        return status->float_rounding_mode == float_round_nearest_even &&                          \
               float##bits##_is_zero_or_normal(a) && float##bits##_is_zero_or_normal(b);           \
    }                                                                                              \
                                                                                                   \
    static inline float##bits quick_add_##bits(float##bits a, float##bits b, float_status *status) \
    {                                                                                              \
        Host x = (Float##bits){a}.host, y = (Float##bits){b}.host;                                 \
        Float##bits sum = {.host = x + y};                                                         \
                                                                                                   \
        if (likely(are_plain_##bits(a, b, status) && float##bits##_is_zero_or_normal(sum.soft) &&  \
                   (status->float_exception_flags & float_flag_inexact ||                          \
                    (sum.host - x == y && sum.host - y == x)))) {                                  \
            return sum.soft;                                                                       \
        }                                                                                          \
        return float##bits##_add(a, b, status);                                                    \
    }                                                                                              \
                                                                                                   \
    static inline float##bits quick_sub_##bits(float##bits a, float##bits b, float_status *status) \
    {                                                                                              \
        return are_plain_##bits(a, b, status) ? quick_add_##bits(a, float##bits##_chs(b), status)  \
                                              : float##bits##_sub(a, b, status);                   \
    }                                                                                              \
                                                                                                   \
    static inline float##bits quick_mul_##bits(float##bits a, float##bits b, float_status *status) \
    {                                                                                              \
        const uint64_t one = BIT_ULL(fraction_bits);                                               \
        Float##bits product = {.host = (Float##bits){a}.host * (Float##bits){b}.host};             \
                                                                                                   \
        if (likely(are_plain_##bits(a, b, status) && float##bits##_is_normal(product.soft) &&      \
                   fabs(product.host) > (least) &&                                                 \
                   (status->float_exception_flags & float_flag_inexact ||                          \
                    ctz64(a | one) + ctz64(b | one) > (fraction_bits)))) {                         \
            return product.soft;                                                                   \
        }                                                                                          \
        return float##bits##_mul(a, b, status);                                                    \
    }

QUICK_ARITHMETIC(32, float, 23, FLT_MIN)
QUICK_ARITHMETIC(64, double, 52, DBL_MIN)

#endif
