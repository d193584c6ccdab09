#include "stat.h"
#include "support.h"
#include "text.h"

enum {
    EMPTY_RUNS = 4,
    VALUE_COLUMNS = 18,
    LINE_SIZE = 160,
};

typedef void work_function(void *context);

static bool in_current_pass(const struct pmu_stat *stat, size_t event)
{
    return pmu_is_placed(&stat->placement[event]) && stat->placement[event].pass == stat->pass;
}

/* Start and end are never inlined, so that the empty runs take the same path as the caller's. */
__attribute__((noinline)) enum pmu_result pmu_stat_start(struct pmu_stat *stat)
{
    if (stat->state != PMU_STAT_READY && stat->state != PMU_STAT_DONE)
        return PMU_ERROR_ARGUMENT;
    enum pmu_result result = pmu_program(stat->pmu, &stat->passes[stat->pass]);
    if (result != PMU_OK)
        return result;
    stat->state = PMU_STAT_RUNNING;
    pmu_start(stat->pmu, &stat->passes[stat->pass], &stat->window);
    return PMU_OK;
}

__attribute__((noinline)) enum pmu_result pmu_stat_end(struct pmu_stat *stat)
{
    const struct pmu_pass *pass = &stat->passes[stat->pass];
    struct pmu_counts counts;

    if (stat->state != PMU_STAT_RUNNING)
        return PMU_ERROR_ARGUMENT;
    pmu_stop(stat->pmu, pass, &stat->window);
    enum pmu_result result = pmu_read(stat->pmu, pass, &stat->window, &counts);
    stat->state = result == PMU_OK ? PMU_STAT_DONE : PMU_STAT_READY;
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++) {
        if (!in_current_pass(stat, i))
            continue;
        uint64_t raw = counts.value[stat->placement[i].slot];
        stat->value[i] = raw > stat->overhead[i] ? raw - stat->overhead[i] : 0;
    }
    return result;
}

static void do_nothing(void *context)
{
    (void)context;
}

/* The volatile keeps the compiler from making a cheaper copy of this for do_nothing(). */
__attribute__((noinline)) static enum pmu_result
run_work(struct pmu_stat *stat, work_function *volatile work, void *context)
{
    enum pmu_result result = pmu_stat_start(stat);
    if (result != PMU_OK)
        return result;
    work(context);
    return pmu_stat_end(stat);
}

static enum pmu_result run_empty(struct pmu_stat *stat)
{
    enum pmu_result result = pmu_stat_start(stat);
    enum pmu_result ended = pmu_stat_end(stat);
    return result != PMU_OK ? result : ended;
}

static enum pmu_result measure_overhead(struct pmu_stat *stat, bool with_call)
{
    uint64_t least[PMU_DEFAULT_EVENTS];

    for (unsigned run = 0; run < EMPTY_RUNS; run++) {
        enum pmu_result result = with_call ? run_work(stat, do_nothing, NULL) : run_empty(stat);
        if (result != PMU_OK)
            return result;
        for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
            if (run == 0 || stat->value[i] < least[i])
                least[i] = stat->value[i];
    }
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
        if (in_current_pass(stat, i))
            stat->overhead[i] = least[i];
    return PMU_OK;
}

static enum pmu_result plan(struct pmu_stat *stat, struct pmu *pmu, size_t capacity)
{
    struct pmu_event events[PMU_DEFAULT_EVENTS];

    pmu_zero(stat, sizeof *stat);
    if (pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
        pmu_event_generic(&pmu->caps, (enum pmu_generic)i, PMU_RING_ALL, &events[i]);
    stat->pass_count =
        pmu_plan(&pmu->caps, events, PMU_DEFAULT_EVENTS, stat->placement, stat->passes, capacity);
    stat->pmu = pmu;
    stat->state = PMU_STAT_READY;
    return PMU_OK;
}

enum pmu_result pmu_stat_create(struct pmu_stat *stat, struct pmu *pmu)
{
    enum pmu_result result = plan(stat, pmu, 1);
    if (result == PMU_OK)
        result = measure_overhead(stat, false);
    stat->state = result == PMU_OK ? PMU_STAT_READY : PMU_STAT_EMPTY;
    return result;
}

enum pmu_result pmu_stat_run(struct pmu_stat *stat, struct pmu *pmu, void (*work)(void *context),
                             void *context)
{
    enum pmu_result result = plan(stat, pmu, PMU_DEFAULT_EVENTS);

    for (size_t pass = 0; pass < stat->pass_count && result == PMU_OK; pass++) {
        stat->pass = pass;
        result = measure_overhead(stat, true);
        if (result == PMU_OK)
            result = run_work(stat, work, context);
    }
    stat->state = result == PMU_OK ? PMU_STAT_FINAL : PMU_STAT_EMPTY;
    return result;
}

void pmu_stat_print(const struct pmu_stat *stat, void (*write)(void *context, const char *line),
                    void *context)
{
    bool has_result = stat->state == PMU_STAT_DONE || stat->state == PMU_STAT_FINAL;

    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++) {
        const struct pmu_placement *placement = &stat->placement[i];
        char line[LINE_SIZE];
        char digits[PMU_DIGITS_SIZE];
        struct pmu_text text = pmu_text_begin(line, sizeof line);
        const char *value =
            placement->status == PMU_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
        if (has_result && pmu_is_placed(placement))
            value = pmu_digits(stat->value[i], digits);
        pmu_text_add_right(&text, value, VALUE_COLUMNS);
        pmu_text_add(&text, "  ");
        pmu_text_add(&text, pmu_generic_name((enum pmu_generic)i));
        if (placement->note) {
            pmu_text_add(&text, "  # ");
            pmu_text_add(&text, placement->note);
        }
        pmu_text_add(&text, "\n");
        write(context, line);
    }
}
