#include "stat.h"
#include "internal/access.h"
#include "internal/stat_line.h"
#include "internal/support.h"

enum {
    EMPTY_RUNS = 4
};

static bool in_current_pass(const struct pmu_stat *stat, size_t event)
{
    return pmu_is_placed(&stat->planned[event]) && stat->planned[event].pass == stat->pass;
}

/* Start and end are never inlined, so that the empty runs take the same path as the caller's. */
__attribute__((noinline)) enum pmu_result pmu_stat_start(struct pmu_stat *stat)
{
    if (stat->state != PMU_STAT_READY && stat->state != PMU_STAT_DONE)
        return PMU_ERROR_ARGUMENT;
    const struct pmu_pass *pass = &stat->passes[stat->pass];
    enum pmu_result result = pmu_program(stat->pmu, pass);
    if (result != PMU_OK)
        return result;
    stat->state = PMU_STAT_RUNNING;
    stat->passes_ended = stat->pmu->passes_ended;
    pmu_start(stat->pmu, pass, &stat->window);
    return PMU_OK;
}

/*
 * It writes no register unless they are still this stat's. Without global control a stop only
 * reads, so the CPUID that tells the CPU can wait for pmu_read(), outside the counted stretch.
 */
static enum pmu_result stop_and_read(struct pmu_stat *stat)
{
    const struct pmu_pass *pass = &stat->passes[stat->pass];

    if (stat->pmu->caps.features & PMU_HAS_GLOBAL_CONTROL &&
        pmu_apic_id(stat->pmu) != stat->pmu->apic_id)
        return PMU_ERROR_WRONG_CPU;
    if (stat->pmu->passes_ended != stat->passes_ended)
        return PMU_ERROR_BUSY;
    pmu_stop(stat->pmu, pass, &stat->window);
    return pmu_read(stat->pmu, pass, &stat->window, &stat->counts);
}

__attribute__((noinline)) enum pmu_result pmu_stat_end(struct pmu_stat *stat)
{
    if (stat->state != PMU_STAT_RUNNING)
        return PMU_ERROR_ARGUMENT;
    enum pmu_result result = stop_and_read(stat);
    stat->state = result == PMU_OK ? PMU_STAT_DONE : PMU_STAT_READY;
    if (result != PMU_OK)
        pmu_zero(stat->value, sizeof stat->value);
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS && result == PMU_OK; i++) {
        struct pmu_placement *placement = &stat->placement[i];

        if (!in_current_pass(stat, i))
            continue;
        pmu_copy(placement, &stat->planned[i], sizeof *placement);
        pmu_apply_judgement(placement, pmu_judge_reading(&stat->counts, placement->slot));
        uint64_t raw = pmu_is_placed(placement) ? stat->counts.value[placement->slot] : 0;
        stat->value[i] = pmu_less_overhead(raw, stat->overhead[i]);
    }
    return result;
}

static void do_nothing(void *context)
{
    (void)context;
}

/* The volatile keeps the compiler from making a cheaper copy of this for do_nothing(). */
__attribute__((noinline)) static enum pmu_result
run_work(struct pmu_stat *stat, void (*volatile work)(void *context), void *context)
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

/* An event that has no valid empty run is taken out of the plan, with the reason. */
static enum pmu_result measure_overhead(struct pmu_stat *stat, bool with_call)
{
    uint32_t measured = 0;

    for (unsigned run = 1; run <= EMPTY_RUNS; run++) {
        enum pmu_result result = with_call ? run_work(stat, do_nothing, NULL) : run_empty(stat);
        if (result != PMU_OK)
            return result;
        for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++) {
            if (!in_current_pass(stat, i))
                continue;
            unsigned slot = stat->planned[i].slot;
            enum pmu_reading_status status = pmu_judge_reading(&stat->counts, slot);
            bool first = !(measured & 1u << i);

            if (status == PMU_READING_VALID) {
                if (first || stat->counts.value[slot] < stat->overhead[i])
                    stat->overhead[i] = stat->counts.value[slot];
                measured |= 1u << i;
            } else if (first && run == EMPTY_RUNS) {
                pmu_apply_judgement(&stat->planned[i], status);
            }
        }
    }
    return PMU_OK;
}

/* Plans the events, and measures the overhead of each pass. */
static enum pmu_result prepare(struct pmu_stat *stat, struct pmu *pmu, bool with_call)
{
    struct pmu_event events[PMU_DEFAULT_EVENTS];
    enum pmu_result result = PMU_OK;

    pmu_zero(stat, sizeof *stat);
    if (pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
        pmu_event_generic(&pmu->caps, (enum pmu_generic)i, PMU_RING_ALL, &events[i]);
    stat->pass_count = pmu_plan(&pmu->caps, events, PMU_DEFAULT_EVENTS, stat->planned, stat->passes,
                                with_call ? PMU_DEFAULT_EVENTS : 1);
    stat->pmu = pmu;
    stat->state = PMU_STAT_READY;
    for (; stat->pass < stat->pass_count && result == PMU_OK; stat->pass++)
        result = measure_overhead(stat, with_call);
    stat->pass = 0;
    pmu_copy(stat->placement, stat->planned, sizeof stat->placement);
    stat->state = result == PMU_OK ? PMU_STAT_READY : PMU_STAT_EMPTY;
    return result;
}

enum pmu_result pmu_stat_create(struct pmu_stat *stat, struct pmu *pmu)
{
    return prepare(stat, pmu, false);
}

enum pmu_result pmu_stat_run(struct pmu_stat *stat, struct pmu *pmu, void (*work)(void *context),
                             void *context)
{
    enum pmu_result result = prepare(stat, pmu, true);

    for (; stat->pass < stat->pass_count && result == PMU_OK; stat->pass++)
        result = run_work(stat, work, context);
    stat->state = result == PMU_OK ? PMU_STAT_FINAL : PMU_STAT_EMPTY;
    return result;
}

void pmu_stat_print(const struct pmu_stat *stat, void (*write)(void *context, const char *line),
                    void *context)
{
    bool has_result = stat->state == PMU_STAT_DONE || stat->state == PMU_STAT_FINAL;

    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++) {
        const struct pmu_placement *placement = &stat->placement[i];
        char line[PMU_STAT_LINE_SIZE];

        pmu_format_stat_line(line, (enum pmu_generic)i, placement->status,
                             has_result && pmu_is_placed(placement) ? &stat->value[i] : NULL,
                             placement->note);
        write(context, line);
    }
}
