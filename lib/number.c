#include "lib/number.h"

#include "lib/string.h"

int hex_digit(char c)
{
    if (is_digit(c))
        return c - '0';
    c = to_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static const char *append_digits(const char *text, unsigned base, uint64_t *value)
{
    const char *start = text;

    for (int digit; (digit = hex_digit(*text)) >= 0 && (unsigned)digit < base; text++)
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return NULL;
    return text == start ? NULL : text;
}

const char *scan_number(const char *text, uint64_t *value)
{
    const char *hex = after_prefix(text, "0x");

    *value = 0;
    return hex ? append_digits(hex, 16, value) : append_digits(text, 10, value);
}

const char *scan_millionths(const char *text, uint64_t *millionths)
{
    uint64_t whole = 0, fraction = 0;

    if (*text != '.' || !is_digit(text[1]))
        text = append_digits(text, 10, &whole);
    if (!text || whole >= UINT64_MAX / 1000000)
        return NULL;
    if (*text == '.' && is_digit(text[1]))
        for (uint64_t place = 100000; is_digit(*++text); place /= 10)
            fraction += (*text - '0') * place;
    *millionths = whole * 1000000 + fraction;
    return text;
}

static bool starts_thousands_group(const char *text)
{
    return (*text == ',' || *text == '_') && is_digit(text[1]) && is_digit(text[2]) &&
           is_digit(text[3]) && !is_digit(text[4]);
}

static const char *scan_scaled(const char *text, unsigned unit, uint64_t *value)
{
    static const char suffixes[] = "kmgt";
    bool decimal = !after_prefix(text, "0x");
    uint64_t scale = 1;

    text = scan_number(text, value);
    while (text && decimal && starts_thousands_group(text))
        text = append_digits(text + 1, 10, value);
    for (const char *suffix = suffixes; text && *suffix; suffix++) {
        scale *= unit;
        if (to_lower(*text) == *suffix)
            return __builtin_mul_overflow(*value, scale, value) ? NULL : text + 1;
    }
    return text;
}

const char *scan_count(const char *text, uint64_t *value)
{
    return scan_scaled(text, 1000, value);
}

bool parse_count(const char *text, uint64_t *value)
{
    text = scan_count(text, value);
    return text && !*text;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    text = scan_scaled(text, 1024, bytes);
    return text && (!*text || same_name(text, "b") || same_name(text, "ib"));
}
