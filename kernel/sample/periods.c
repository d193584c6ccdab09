#include "kernel/sample/periods.h"

#include "arch/tsc.h"
#include "kernel/log/log.h"

/* Samples that came closer together would be mostly of the handler's own making. */
#define FEWEST_TICKS_APART 5000

#define SHORTEST_CHOSEN 2
#define LARGEST_DIVISOR 1000

/* A period that shares a factor with a loop's length would sample only some of its instructions. */
static bool has_small_factor(uint64_t period)
{
    for (uint64_t divisor = 2; divisor <= LARGEST_DIVISOR && divisor < period; divisor++)
        if (period % divisor == 0)
            return true;
    return false;
}

enum status periods_choose(const struct measurement *counted, uint64_t hertz, uint64_t *periods)
{
    uint64_t ticks = max_u64(statistics_mean(&counted->elapsed), 1);
    uint64_t samples = min_u64(ticks / FEWEST_TICKS_APART + 1, DEFAULT_SAMPLES);

    if (hertz && !tsc_rate().hz)
        return log_error(STATUS_UNAVAILABLE, "-F needs the TSC's rate, which is unknown: use -c");
    for (size_t i = 0; i < counted->count; i++) {
        uint128_t events = statistics_mean(&counted->counts[i].value);
        uint64_t period = hertz ? events * tsc_rate().hz / ticks / hertz : events / samples;

        if (periods[i])
            continue;
        for (periods[i] = max_u64(period, SHORTEST_CHOSEN); has_small_factor(periods[i]);)
            periods[i]++;
    }
    return STATUS_OK;
}
