#include "kernel/check/trial.h"

#include "lib/libc.h"

static void remark(const struct trial *trial, struct remarks *remarks, const char *text)
{
    unsigned i = 0;

    while (i < remarks->count && strcmp(remarks->entries[i].text, text) != 0)
        i++;
    if (i == COUNT_OF(remarks->entries))
        return;
    if (i == remarks->count)
        format(remarks->entries[remarks->count++].text, REMARK_SIZE, "%s", text);
    remarks->entries[i].counters |= trial->pmc ? trial->pmc->bit : 0;
}

void trial_expect(struct trial *trial, const char *pattern, ...)
{
    char text[REMARK_SIZE];
    va_list arguments;

    va_start(arguments, pattern);
    remark(trial, &trial->expected, format_list(text, sizeof(text), pattern, arguments));
    va_end(arguments);
}

static const struct deviation *deviation(const struct trial *trial)
{
    return deviation_find(trial->check->name, trial->pmu, trial->pmc);
}

void trial_observe(struct trial *trial, bool right, const char *pattern, ...)
{
    const struct deviation *known = deviation(trial);
    char text[REMARK_SIZE];
    va_list arguments;

    va_start(arguments, pattern);
    remark(trial, &trial->observed, format_list(text, sizeof(text), pattern, arguments));
    va_end(arguments);
    if (trial->result == RESULT_SKIP)
        trial->result = RESULT_PASS;
    if (right)
        return;
    if (known && !known->excess_percent) {
        trial->known = known;
        return;
    }
    trial->wrong |= trial->pmc ? trial->pmc->bit : 0;
    if (trial->result == RESULT_PASS)
        trial->result = RESULT_FAIL;
}

void trial_count(struct trial *trial, uint64_t count, struct range wanted, const char *what)
{
    const struct deviation *known = deviation(trial);
    bool excused = known && count > wanted.high &&
                   count - wanted.high <= (wanted.high * known->excess_percent + 99) / 100;

    if (wanted.low == wanted.high)
        trial_expect(trial, "%'lu %s", wanted.low, what);
    else if (wanted.high == UINT64_MAX)
        trial_expect(trial, "at least %'lu %s", wanted.low, what);
    else
        trial_expect(trial, "%'lu to %'lu %s", wanted.low, wanted.high, what);
    if (excused)
        trial->known = known;
    trial_observe(trial, excused || in_range(count, wanted), "%'ld", (int64_t)count);
}

void trial_register(struct trial *trial, uint64_t value, uint64_t wanted)
{
    trial_expect(trial, "%#lx", wanted);
    trial_observe(trial, value == wanted, "%#lx", value);
}

void trial_counters(struct trial *trial, uint64_t set, uint64_t wanted, const char *what)
{
    trial_expect(trial, "%s: %s", what,
                 wanted && trial->pmc && wanted == trial->pmc->bit ? "only itself"
                                                                   : pmc_names(wanted).text);
    trial_observe(trial, set == wanted, "%s",
                  trial->pmc && set == trial->pmc->bit ? "only itself" : pmc_names(set).text);
}

void trial_skip(struct trial *trial, const char *need)
{
    format(trial->note, sizeof(trial->note), "needs %s", need);
}

void trial_attempts(struct trial *trial, uint64_t (*attempt)(struct trial *trial),
                    struct range wanted, const char *what)
{
    uint64_t best = attempt(trial);

    for (unsigned i = 1; i < ATTEMPTS && !in_range(best, wanted); i++) {
        tested_pmu_reset(trial->pmu);
        uint64_t count = attempt(trial);

        best = in_range(count, wanted) ? count : min_u64(best, count);
    }
    trial_count(trial, best, wanted, what);
}

uint64_t trial_window(const struct trial *trial, struct stimulus stimulus, struct range wanted)
{
    uint64_t least = UINT64_MAX;

    for (unsigned i = 0; i < ATTEMPTS; i++) {
        uint64_t count = pmc_count(trial->pmc, stimulus.select, stimulus.work, stimulus.amount);

        if (in_range(count, wanted))
            return count;
        least = min_u64(least, count);
    }
    return least;
}

uint64_t trial_growth(const struct trial *trial, struct stimulus stimulus, struct range wanted)
{
    uint64_t least[2] = {UINT64_MAX, UINT64_MAX};

    for (unsigned i = 0; i < ATTEMPTS; i++) {
        /* The two take turns to go first, so that a regular disturbance cannot single one out. */
        for (unsigned turn = i; turn < i + 2; turn++) {
            unsigned doubled = turn % 2;

            least[doubled] =
                min_u64(least[doubled], pmc_count(trial->pmc, stimulus.select, stimulus.work,
                                                  stimulus.amount << doubled));
        }
        if (in_range(least[1] - least[0], wanted))
            break;
    }
    return least[1] - least[0];
}
