/* Prints a hash of the results and flags of SSE's sums and products, over awkward operands. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

/* QEMU never sets the denormal flag. */
#define FLAGS 0x3d

static uint64_t hash;

#define TRY(Type, a, operator, b, control)                                                         \
    do {                                                                                           \
        volatile Type x = (Type)(a), y = (Type)(b), result;                                        \
        uint64_t bits = 0;                                                                         \
                                                                                                   \
        _mm_setcsr(control);                                                                       \
        result = x operator y;                                                                     \
        hash = hash * 31 + (_mm_getcsr() & FLAGS);                                                 \
        memcpy(&bits, &(Type){result}, sizeof(Type));                                              \
        hash = hash * 31 + bits;                                                                   \
    } while (0)

static void try_all(double a, double b, unsigned control)
{
    TRY(double, a, +, b, control);
    TRY(double, a, -, b, control);
    TRY(double, a, *, b, control);
    TRY(float, a, +, b, control);
    TRY(float, a, -, b, control);
    TRY(float, a, *, b, control);
}

int main(void)
{
    static const double values[] = {0,     -0.0,   1,        -3,         0.1,       4097,
                                    8191,  0x1p24, 0x1p53,   0x1p27 - 1, 0x1p-1022, 0x1.8p-1022,
                                    1e308, 3e38,   0x1p-126, 0x1.8p-126, 1e-30,     1e-300};
    static const unsigned controls[] = {0x1f80, 0x1fa0, 0x3f80, 0x7fa0};
    const size_t count = sizeof(values) / sizeof(*values);

    for (size_t i = 0; i < count * count * 4; i++)
        try_all(values[i % count], values[i / count % count], controls[i / count / count]);
    printf("%lx\n", hash);
    return 0;
}
