#include "kernel/bench/aggregate.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/sort.h"

/* Every aggregate is the mean of a stretch of the sorted readings. */
struct stretch {
    size_t first, count;
};

static struct stretch stretch_of(enum aggregate aggregate, size_t count)
{
    switch (aggregate) {
    case AGGREGATE_MEDIAN:
        return (struct stretch){count / 2, 1};
    case AGGREGATE_MIN:
        return (struct stretch){0, 1};
    case AGGREGATE_MAX:
        return (struct stretch){count - 1, 1};
    default:
        return (struct stretch){count / 5, count - 2 * (count / 5)};
    }
}

static uint128_t sum_of(const uint64_t *readings, struct stretch stretch)
{
    uint128_t sum = 0;

    for (size_t i = 0; i < stretch.count; i++)
        sum += readings[stretch.first + i];
    return sum;
}

static struct figure difference(uint128_t longer, uint128_t shorter, uint128_t divisor)
{
    bool negative = longer < shorter;

    return (struct figure){negative, negative ? shorter - longer : longer - shorter, divisor};
}

struct summary aggregate_readings(uint64_t *longer, uint64_t *shorter, size_t count,
                                  enum aggregate aggregate, uint64_t copies)
{
    struct stretch stretch = stretch_of(aggregate, count);

    sort_numbers(longer, count);
    sort_numbers(shorter, count);
    return (struct summary){
        .value = difference(sum_of(longer, stretch), sum_of(shorter, stretch),
                            (uint128_t)copies * stretch.count),
        .least = difference(longer[0], shorter[count - 1], copies),
        .most = difference(longer[count - 1], shorter[0], copies),
    };
}

void summary_scale(struct summary *summary, uint64_t numerator, uint64_t denominator)
{
    struct figure *figures[] = {&summary->value, &summary->least, &summary->most};

    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        figures[i]->numerator *= numerator;
        figures[i]->denominator *= denominator;
    }
}

bool figure_rounds_to_zero(struct figure figure, unsigned decimals)
{
    return strcmp(format_ratio(figure.numerator, figure.denominator, decimals).text,
                  format_ratio(0, 1, decimals).text) == 0;
}

struct figure_text figure_text(struct figure figure, unsigned decimals)
{
    struct figure_text result;

    format(result.text, sizeof(result.text), "%s%s",
           figure.negative && !figure_rounds_to_zero(figure, decimals) ? "-" : "",
           format_ratio(figure.numerator, figure.denominator, decimals).text);
    return result;
}
