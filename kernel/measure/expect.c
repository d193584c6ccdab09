#include "kernel/measure/expect.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define HUNDRED_PERCENT UINT64_C(100000000)

static const char *const relations[] = {
    [EXPECT_EQUAL] = "==",    [EXPECT_UNEQUAL] = "!=", [EXPECT_AT_MOST] = "<=",
    [EXPECT_AT_LEAST] = ">=", [EXPECT_BELOW] = "<",    [EXPECT_ABOVE] = ">",
};

static bool is_operator_character(char c)
{
    return c && strchr("=!<>", c);
}

/* The last one, since an event may have `=` in its terms. */
static const char *find_operator(const char *text)
{
    const char *at = text + strlen(text);

    while (at > text && !is_operator_character(at[-1]))
        at--;
    while (at > text && is_operator_character(at[-1]))
        at--;
    return at;
}

static const char *read_relation(const char *text, struct expectation *expectation)
{
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        expectation->relation = i;
        if (after_prefix(text, relations[i]))
            return text + strlen(relations[i]);
    }
    return NULL;
}

static const char *read_tolerance(const char *text, uint64_t *tolerance)
{
    static const char *const signs[] = {"+-", "+/-", "\xc2\xb1"};

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *rest = after_prefix(text, signs[i]);

        if (rest) {
            rest = scan_millionths(skip_blanks(rest), tolerance);
            return rest ? after_prefix(skip_blanks(rest), "%") : NULL;
        }
    }
    return text;
}

static const char *read_number(const char *text, struct expectation *expectation)
{
    bool is_negative = *text == '-';
    const char *end = scan_count(text + is_negative, &expectation->number);
    uint64_t weight = BILLION;

    expectation->billionths = (__int128)expectation->number * BILLION;
    expectation->is_count = end && !is_negative && *end != '.';
    if (end && *end == '.' && is_digit(end[-1]) && is_digit(end[1]))
        for (end++; is_digit(*end); end++)
            expectation->billionths += (__int128)(*end - '0') * (weight /= 10);
    if (is_negative)
        expectation->billionths = -expectation->billionths;
    return end;
}

bool expectation_parse(const char *text, struct expectation *expectation, struct problem *problem)
{
    const char *event = skip_blanks(text), *relation = find_operator(event);
    size_t length = relation - event;

    *expectation = (struct expectation){.text = text};
    while (length && is_blank(event[length - 1]))
        length--;
    const char *rest = read_relation(relation, expectation);

    if (rest)
        rest = read_number(skip_blanks(rest), expectation);
    if (rest)
        rest = read_tolerance(skip_blanks(rest), &expectation->tolerance);
    if (!length || length >= sizeof(expectation->event) || !rest || *skip_blanks(rest))
        return problem_set(problem,
                           "cannot read the expectation '%.100s': write 'EVENT OP "
                           "NUMBER[+-PERCENT%%]' in quotes, with OP one of == != < <= > >=",
                           text);
    format(expectation->event, sizeof(expectation->event), "%.*s", (int)length, event);

    char *at = strchr(expectation->event, '@');

    expectation->region = at ? at + 1 : "";
    if (at)
        *at = '\0';
    return !at || *expectation->region ||
           problem_set(problem, "the expectation '%.100s' names no region after its @", text);
}

/* `distance` is how far the value is from the number. */
static bool relation_holds(const struct expectation *expectation, bool is_above, uint128_t distance,
                           uint128_t slack)
{
    bool is_below = distance && !is_above;

    switch (expectation->relation) {
    case EXPECT_EQUAL:
        return distance <= slack;
    case EXPECT_UNEQUAL:
        return distance > slack;
    case EXPECT_AT_MOST:
        return is_below || distance <= slack;
    case EXPECT_AT_LEAST:
        return is_above || distance <= slack;
    case EXPECT_BELOW:
        return is_below || distance < slack;
    default:
        return is_above || distance < slack;
    }
}

bool expectation_holds(const struct expectation *expectation, uint64_t value)
{
    /* Scaled up rather than divided, so that no rounding moves a bound. */
    uint64_t number = expectation->number,
             distance = value > number ? value - number : number - value;

    return relation_holds(expectation, value > number, (uint128_t)distance * HUNDRED_PERCENT,
                          (uint128_t)number * expectation->tolerance);
}

bool expectation_holds_for_real(const struct expectation *expectation, __int128 billionths)
{
    __int128 number = expectation->billionths;
    uint128_t size = number < 0 ? -number : number, tolerance = expectation->tolerance;
    uint128_t slack =
        size / HUNDRED_PERCENT * tolerance + size % HUNDRED_PERCENT * tolerance / HUNDRED_PERCENT;

    return relation_holds(expectation, billionths > number,
                          billionths > number ? billionths - number : number - billionths, slack);
}

bool expectation_holds_for(const struct expectation *expectation, const struct count *count)
{
    if (!count_has_value(count))
        return false;
    if (expectation->relation == EXPECT_EQUAL && is_retire_event(count->generic))
        return expectation_holds(expectation, count->value.min) &&
               expectation_holds(expectation, count->value.max);
    return expectation_holds(expectation, statistics_mean(&count->value));
}
