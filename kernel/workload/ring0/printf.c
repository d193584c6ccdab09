#include "kernel/workload/ring0/printf.h"

#include "kernel/workload/ring0/decimal.h"
#include "lib/libc.h"
#include "lib/string.h"

#define LARGEST_AMOUNT    100000000
#define DEFAULT_PRECISION 6
#define DOUBLE_SIGN       BIT(63)
#define DOUBLE_INFINITY   UINT64_C(0x7ff0000000000000)

struct printer {
    format_sink *sink; /* NULL only counts */
    void *context;
    int count;
};

struct conversion {
    bool left, zeros, alternate;
    const char *plus; /* what stands before a signed number that is not negative */
    int width, precision;
    unsigned bits; /* of an integer */
    char letter;

    /* The argument, as a prefix and then a body: zeros and text, or else a decimal. */
    const char *prefix, *text;
    int leading_zeros, length;
    char digits[24];
    struct decimal decimal;
    bool scientific;
};

static void put(struct printer *printer, char c)
{
    if (printer->sink)
        printer->sink(printer->context, c);
    printer->count++;
}

static void put_repeated(struct printer *printer, char c, int count)
{
    while (count-- > 0)
        put(printer, c);
}

static void put_span(struct printer *printer, const char *text, size_t length)
{
    while (length--)
        put(printer, *text++);
}

static int take_amount(const char **pattern, va_list *arguments)
{
    int64_t amount = 0;

    if (**pattern == '*' && ++*pattern)
        amount = va_arg(*arguments, int);
    else
        for (; is_digit(**pattern); ++*pattern)
            amount = min_u64(amount * 10 + (**pattern - '0'), LARGEST_AMOUNT);
    if (amount < -LARGEST_AMOUNT || amount > LARGEST_AMOUNT)
        return amount < 0 ? -LARGEST_AMOUNT : LARGEST_AMOUNT;
    return amount;
}

/* Returns where the conversion's letter stands. */
static const char *parse(struct conversion *c, const char *pattern, va_list *arguments)
{
    for (; *pattern && strchr("-+ 0#'", *pattern); pattern++) {
        c->left |= *pattern == '-';
        c->zeros |= *pattern == '0';
        c->alternate |= *pattern == '#';
        if (*pattern == '+' || (*pattern == ' ' && !*c->plus))
            c->plus = *pattern == '+' ? "+" : " ";
    }
    c->width = take_amount(&pattern, arguments);
    if (c->width < 0) {
        c->left = true;
        c->width = -c->width;
    }
    if (*pattern == '.') {
        pattern++;
        c->precision = take_amount(&pattern, arguments);
    }
    for (; *pattern && strchr("hljzt", *pattern); pattern++)
        c->bits = *pattern == 'h' ? max_u64(c->bits / 2, 8) : 64;
    c->letter = *pattern;
    return pattern;
}

static void set_digits(struct conversion *c, uint64_t value, unsigned base)
{
    char *start = c->digits + sizeof(c->digits);

    for (; value; value /= base, c->length++)
        *--start = (c->letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
    c->text = start;
    c->leading_zeros = (c->precision < 0 ? 1 : c->precision) - c->length;
    c->zeros &= c->precision < 0;
}

static void take_integer(struct conversion *c, va_list *arguments)
{
    uint64_t value =
        c->bits == 64 ? va_arg(*arguments, uint64_t) : (uint64_t)va_arg(*arguments, unsigned);
    uint64_t mask = UINT64_MAX >> (64 - c->bits);

    if (c->letter == 'd' || c->letter == 'i') {
        c->prefix = value & BIT(c->bits - 1) ? "-" : c->plus;
        value = *c->prefix == '-' ? -value : value;
    }
    value &= mask;
    if (to_lower(c->letter) == 'x' && c->alternate && value)
        c->prefix = c->letter == 'X' ? "0X" : "0x";
    set_digits(c, value, to_lower(c->letter) == 'x' ? 16 : c->letter == 'o' ? 8 : 10);
    if (c->letter == 'o' && c->alternate && c->leading_zeros < 1)
        c->leading_zeros = 1;
}

static void set_text(struct conversion *c, const char *text, int limit)
{
    c->text = text;
    c->zeros = false;
    while (c->length != limit && text[c->length])
        c->length++;
}

/* The power of ten that stands before the point. */
static int units_power(const struct conversion *c)
{
    return c->scientific ? decimal_exponent(&c->decimal) : 0;
}

/* %g's precision counts significant digits, and it drops trailing zeros. */
static void choose_notation(struct conversion *c)
{
    int significant = c->precision ? c->precision : 1;

    decimal_round(&c->decimal, decimal_exponent(&c->decimal) - significant + 1);

    int exponent = decimal_exponent(&c->decimal);

    c->scientific = exponent < -4 || exponent >= significant;
    c->precision = significant - 1 - (c->scientific ? 0 : exponent);
    while (!c->alternate && c->precision &&
           !decimal_digit(&c->decimal, units_power(c) - c->precision))
        c->precision--;
}

static TAKES_DOUBLES uint64_t take_double_bits(va_list *arguments)
{
    union {
        double value;
        uint64_t bits;
    } argument = {va_arg(*arguments, double)};

    return argument.bits;
}

static void take_double(struct conversion *c, va_list *arguments)
{
    static const char *const names[2][2] = {{"INF", "NAN"}, {"inf", "nan"}};
    uint64_t bits = take_double_bits(arguments), magnitude = bits & ~DOUBLE_SIGN;

    c->prefix = bits & DOUBLE_SIGN ? "-" : c->plus;
    if (magnitude >= DOUBLE_INFINITY) {
        set_text(c, names[to_lower(c->letter) == c->letter][magnitude > DOUBLE_INFINITY], -1);
        return;
    }
    decimal_from_bits(&c->decimal, bits);
    if (c->precision < 0)
        c->precision = DEFAULT_PRECISION;
    c->scientific = to_lower(c->letter) == 'e';
    if (to_lower(c->letter) == 'g')
        choose_notation(c);
    decimal_round(&c->decimal, units_power(c) - c->precision);
}

/* False for a conversion that this printf does not have. */
static bool take_argument(struct conversion *c, va_list *arguments)
{
    if (!c->letter)
        return false;
    if (strchr("diuoxX", c->letter)) {
        take_integer(c, arguments);
    } else if (strchr("efg", to_lower(c->letter))) {
        take_double(c, arguments);
    } else if (c->letter == 'p') {
        c->prefix = "0x";
        set_digits(c, va_arg(*arguments, uint64_t), 16);
    } else if (c->letter == 's') {
        const char *text = va_arg(*arguments, const char *);

        set_text(c, text ? text : "(null)", c->precision);
    } else if (c->letter == 'c' || c->letter == '%') {
        c->digits[0] = c->letter == 'c' ? va_arg(*arguments, int) : '%';
        c->text = c->digits;
        c->length = 1;
    } else {
        return false;
    }
    return true;
}

static void put_decimal(struct printer *printer, const struct conversion *c)
{
    int units = units_power(c), first = decimal_exponent(&c->decimal);
    char exponent[8];

    for (int power = first > units ? first : units; power >= units - c->precision; power--) {
        put(printer, '0' + decimal_digit(&c->decimal, power));
        if (power == units && (c->precision || c->alternate))
            put(printer, '.');
    }
    if (!c->scientific)
        return;
    format(exponent, sizeof(exponent), "%c%c%02d", to_lower(c->letter) == c->letter ? 'e' : 'E',
           units < 0 ? '-' : '+', units < 0 ? -units : units);
    put_span(printer, exponent, strlen(exponent));
}

static void put_number(struct printer *printer, const struct conversion *c, int padding_zeros)
{
    put_span(printer, c->prefix, strlen(c->prefix));
    put_repeated(printer, '0', padding_zeros);
    put_repeated(printer, '0', c->leading_zeros);
    if (c->text)
        put_span(printer, c->text, c->length);
    else
        put_decimal(printer, c);
}

static void put_conversion(struct printer *printer, const struct conversion *c)
{
    struct printer measured = {0};

    if (c->width)
        put_number(&measured, c, 0);
    int padding = c->width - measured.count;

    put_repeated(printer, ' ', c->left || c->zeros ? 0 : padding);
    put_number(printer, c, !c->left && c->zeros ? padding : 0);
    put_repeated(printer, ' ', c->left ? padding : 0);
}

int printf_stream(format_sink *sink, void *context, const char *pattern, va_list arguments)
{
    struct printer printer = {sink, context, 0};
    va_list remaining;

    va_copy(remaining, arguments);
    for (; *pattern; pattern++) {
        if (*pattern != '%') {
            put(&printer, *pattern);
            continue;
        }
        struct conversion c = {.plus = "", .prefix = "", .precision = -1, .bits = 32};
        const char *letter = parse(&c, pattern + 1, &remaining);

        /* After an unknown conversion, no argument is known to be where it should. */
        if (!take_argument(&c, &remaining))
            break;
        put_conversion(&printer, &c);
        pattern = letter;
    }
    put_span(&printer, pattern, strlen(pattern));
    va_end(remaining);
    return printer.count;
}
