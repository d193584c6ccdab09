/* Strings and numbers, for ring-0 workloads. They are plain, and not meant to be measured. */
#include "kernel/workload/ring0/runtime.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define LARGEST_BASE 36

static void *runtime_memchr(const void *memory, int wanted, size_t size)
{
    for (const uint8_t *byte = memory; size--; byte++)
        if (*byte == (uint8_t)wanted)
            return (void *)byte;
    return NULL;
}

static int runtime_strncmp(const char *a, const char *b, size_t size)
{
    const char *end = runtime_memchr(a, '\0', size);

    return memcmp(a, b, end ? (size_t)(end - a) + 1 : size);
}

static char *runtime_strcpy(char *to, const char *from)
{
    return memcpy(to, from, strlen(from) + 1);
}

static unsigned digit_value(char c)
{
    if (is_digit(c))
        return c - '0';
    return is_letter(c) ? to_lower(c) - 'a' + 10 : LARGEST_BASE;
}

/* The magnitude stops growing once it is above UINT64_MAX. */
static uint128_t read_integer(const char *text, const char **end, unsigned base, bool *negative)
{
    uint128_t magnitude = 0;

    if (end)
        *end = text;
    while (*text && strchr(" \t\n\v\f\r", *text))
        text++;
    *negative = *text == '-';
    text += *text == '-' || *text == '+';
    if ((base == 0 || base == 16) && after_prefix(text, "0x") && hex_digit(text[2]) >= 0) {
        text += 2;
        base = 16;
    } else if (base == 0) {
        base = *text == '0' ? 8 : 10;
    }
    for (; digit_value(*text) < min_u64(base, LARGEST_BASE); text++) {
        if (magnitude <= UINT64_MAX)
            magnitude = magnitude * base + digit_value(*text);
        if (end)
            *end = text + 1;
    }
    return magnitude;
}

static uint64_t runtime_strtoul(const char *text, const char **end, int base)
{
    bool negative;
    uint128_t magnitude = read_integer(text, end, base, &negative);

    if (magnitude > UINT64_MAX)
        return UINT64_MAX;
    return negative ? -magnitude : magnitude;
}

static int64_t runtime_strtol(const char *text, const char **end, int base)
{
    bool negative;
    uint128_t magnitude = read_integer(text, end, base, &negative);

    if (magnitude > INT64_MAX)
        return negative ? INT64_MIN : INT64_MAX;
    return negative ? -magnitude : magnitude;
}

static int64_t runtime_atol(const char *text)
{
    return runtime_strtol(text, NULL, 10);
}

/* The _chk forms take the buffer's size as one more argument, which is passed over. */
const struct link_import string_imports[] = {
    IMPORT(memcpy, memcpy),
    IMPORT(__memcpy_chk, memcpy),
    IMPORT(memmove, memmove),
    IMPORT(__memmove_chk, memmove),
    IMPORT(memset, memset),
    IMPORT(__memset_chk, memset),
    IMPORT(memcmp, memcmp),
    IMPORT(bcmp, memcmp),
    IMPORT(memchr, runtime_memchr),
    IMPORT(strlen, strlen),
    IMPORT(strcmp, strcmp),
    IMPORT(strncmp, runtime_strncmp),
    IMPORT(strchr, strchr),
    IMPORT(strcpy, runtime_strcpy),
    IMPORT(__strcpy_chk, runtime_strcpy),
    IMPORT(atoi, runtime_atol),
    IMPORT(atol, runtime_atol),
    IMPORT(atoll, runtime_atol),
    IMPORT(strtol, runtime_strtol),
    IMPORT(strtoll, runtime_strtol),
    IMPORT(__isoc23_strtol, runtime_strtol),
    IMPORT(__isoc23_strtoll, runtime_strtol),
    IMPORT(strtoul, runtime_strtoul),
    IMPORT(strtoull, runtime_strtoul),
    IMPORT(__isoc23_strtoul, runtime_strtoul),
    IMPORT(__isoc23_strtoull, runtime_strtoul),
    {0},
};
