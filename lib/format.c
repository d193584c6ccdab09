#include "lib/format.h"

#include "lib/libc.h"
#include "lib/string.h"

struct field {
    bool left, zeros, prefixed, grouped, wide;
    int width, precision;
};

static int read_amount(const char **pattern, va_list *arguments)
{
    int amount = 0;

    if (**pattern == '*') {
        ++*pattern;
        return va_arg(*arguments, int);
    }
    while (is_digit(**pattern))
        amount = amount * 10 + (*(*pattern)++ - '0');
    return amount;
}

static struct field read_field(const char **pattern, va_list *arguments)
{
    struct field field = {.precision = -1};

    for (; **pattern && strchr("-0#'", **pattern); ++*pattern) {
        field.left |= **pattern == '-';
        field.zeros |= **pattern == '0';
        field.prefixed |= **pattern == '#';
        field.grouped |= **pattern == '\'';
    }
    field.width = read_amount(pattern, arguments);
    if (**pattern == '.') {
        ++*pattern;
        field.precision = read_amount(pattern, arguments);
    }
    for (; **pattern == 'l' || **pattern == 'z'; ++*pattern)
        field.wide = true;
    return field;
}

static void put_padded(format_sink *sink, void *context, const struct field *field,
                       const char *prefix, const char *text, int length)
{
    int padding = field->width - length - (int)strlen(prefix);

    for (; !field->left && !field->zeros && padding > 0; padding--)
        sink(context, ' ');
    while (*prefix)
        sink(context, *prefix++);
    for (; !field->left && padding > 0; padding--)
        sink(context, '0');
    for (int i = 0; i < length; i++)
        sink(context, text[i]);
    for (; padding > 0; padding--)
        sink(context, ' ');
}

static void put_number(format_sink *sink, void *context, const struct field *field,
                       const char *prefix, uint64_t value, char conversion)
{
    const char *symbols = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = to_lower(conversion) == 'x' ? 16 : 10, written = 0;
    char digits[32], *end = digits + sizeof(digits), *start = end;

    do {
        if (field->grouped && written && written % 3 == 0)
            *--start = ',';
        *--start = symbols[value % base];
        written++;
    } while (value /= base);
    put_padded(sink, context, field, prefix, start, end - start);
}

static void put_argument(format_sink *sink, void *context, const struct field *field,
                         char conversion, va_list *arguments)
{
    if (conversion == 's') {
        const char *text = va_arg(*arguments, const char *);
        int length = 0;

        while (length != field->precision && text[length])
            length++;
        put_padded(sink, context, field, "", text, length);
    } else if (conversion == 'c') {
        char c = va_arg(*arguments, int);

        put_padded(sink, context, field, "", &c, 1);
    } else if (conversion == 'd') {
        int64_t value =
            field->wide ? va_arg(*arguments, int64_t) : (int64_t)va_arg(*arguments, int);

        put_number(sink, context, field, value < 0 ? "-" : "",
                   value < 0 ? -(uint64_t)value : (uint64_t)value, conversion);
    } else if (conversion == 'u' || to_lower(conversion) == 'x') {
        uint64_t value =
            field->wide ? va_arg(*arguments, uint64_t) : (uint64_t)va_arg(*arguments, unsigned);

        put_number(sink, context, field, field->prefixed ? "0x" : "", value, conversion);
    } else {
        sink(context, conversion);
    }
}

void format_stream(format_sink *sink, void *context, const char *pattern, va_list arguments)
{
    va_list rest;

    va_copy(rest, arguments);
    while (*pattern) {
        if (*pattern++ != '%') {
            sink(context, pattern[-1]);
            continue;
        }
        struct field field = read_field(&pattern, &rest);
        if (*pattern)
            put_argument(sink, context, &field, *pattern++, &rest);
    }
    va_end(rest);
}

struct cursor {
    char *next, *last;
};

static void store(void *context, char c)
{
    struct cursor *cursor = context;

    if (cursor->next < cursor->last)
        *cursor->next++ = c;
}

char *format_list(char *buffer, size_t size, const char *pattern, va_list arguments)
{
    struct cursor cursor = {buffer, buffer + size - 1};

    format_stream(store, &cursor, pattern, arguments);
    *cursor.next = '\0';
    return buffer;
}

char *format(char *buffer, size_t size, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    format_list(buffer, size, pattern, arguments);
    va_end(arguments);
    return buffer;
}

char *format_append(char *buffer, size_t size, const char *pattern, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;

    va_start(arguments, pattern);
    format_list(buffer + used, size - used, pattern, arguments);
    va_end(arguments);
    return buffer;
}

static struct ratio_text ratio_text(uint128_t numerator, uint128_t denominator, unsigned decimals,
                                    bool has_commas)
{
    struct ratio_text result;
    uint64_t scale = 1;

    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    uint128_t scaled = denominator ? (numerator * scale + denominator / 2) / denominator : 0;

    format(result.text, sizeof(result.text), has_commas ? "%'lu" : "%lu",
           (uint64_t)(scaled / scale));
    if (decimals)
        format_append(result.text, sizeof(result.text), ".%0*lu", (int)decimals,
                      (uint64_t)(scaled % scale));
    return result;
}

struct ratio_text format_ratio(uint128_t numerator, uint128_t denominator, unsigned decimals)
{
    return ratio_text(numerator, denominator, decimals, false);
}

struct ratio_text format_ratio_with_commas(uint128_t numerator, uint128_t denominator,
                                           unsigned decimals)
{
    return ratio_text(numerator, denominator, decimals, true);
}
