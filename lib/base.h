/* Types and macros that every part of the image uses. */
#ifndef LIB_BASE_H
#define LIB_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n)          (UINT64_C(1) << (n))
#define KIB             UINT64_C(1024)
#define MIB             (1024 * KIB)
#define GIB             (1024 * MIB)

#define NS_PER_SECOND UINT64_C(1000000000)

#define PACKED                  __attribute__((packed))
#define PRINTF_LIKE(text, rest) __attribute__((format(printf, text, rest)))

typedef unsigned __int128 uint128_t;

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `alignment` is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
    return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return align_down(value + alignment - 1, alignment);
}

/* A little-endian integer of 1 to 8 bytes, at any alignment. */
static inline uint64_t load_le(const void *from, unsigned size)
{
    uint64_t value = 0;

    while (size--)
        value = value << 8 | ((const uint8_t *)from)[size];
    return value;
}

#endif
