#include "kernel/measure/runner.h"

#include "arch/memory.h"
#include "kernel/log/log.h"

static uint32_t slots_read(const struct pmu_pass *pass)
{
    return pass->slots | PMU_SLOT_BIT(PMU_SLOT_TSC);
}

uint64_t runner_bytes_per_repeat(const struct pmu_pass *passes, size_t pass_count)
{
    uint64_t series = 0;

    for (size_t i = 0; i < pass_count; i++)
        series += pmu_slot_count(slots_read(&passes[i]));
    return series * (sizeof(uint64_t) + sizeof(uint8_t));
}

static bool make_room(const struct runner *runner, struct body *body)
{
    size_t rows = runner->pass_count * body->regions;

    body->series = memory_scratch(rows * sizeof(*body->series), _Alignof(struct series));
    for (size_t row = 0; body->series && row < rows; row++) {
        PMU_FOR_EACH_SLOT (slot, slots_read(&runner->passes[row / body->regions])) {
            struct series *series = &body->series[row][slot];

            series->raw = SCRATCH_ARRAY(uint64_t, runner->repeats);
            series->status = SCRATCH_ARRAY(uint8_t, runner->repeats);
            if (!series->raw || !series->status)
                return false;
        }
    }
    return body->series;
}

/* This comes between runs, so it does little, to leave caches and predictors as they were. */
static void keep(const struct runner *runner, const struct body *body, size_t pass,
                 const struct pmu_counts *counts)
{
    for (size_t region = 0; region < body->regions; region++) {
        PMU_FOR_EACH_SLOT (slot, slots_read(&runner->passes[pass])) {
            struct series *series = body_series(body, pass, region, slot);

            series->raw[series->runs] = counts[region].value[slot];
            series->status[series->runs++] = pmu_judge_reading(&counts[region], slot);
        }
    }
}

/* The window is written before its warm-up, as a store would evict it from the code caches. */
static enum status run_window(struct runner *runner, const struct body *body, size_t pass,
                              uint64_t warm_ups, struct pmu_counts *counts)
{
    struct noise ignored = {0};

    body->build(body->state, &runner->passes[pass]);
    for (uint64_t run = 0; run < warm_ups + runner->repeats; run++) {
        bool is_kept = run >= warm_ups;
        enum status status = body->run(body->state, is_kept ? &runner->noise : &ignored, counts);

        if (status != STATUS_OK)
            return status;
        if (is_kept)
            keep(runner, body, pass, counts);
        progress_step(&runner->progress);
    }
    return STATUS_OK;
}

enum status runner_run(struct runner *runner, struct body *bodies, size_t body_count)
{
    uint64_t warm_ups = runner->first_warm_ups + runner->warm_ups, most_regions = 0;
    uint64_t windows = runner->pass_count * body_count;
    enum status status = STATUS_OK;

    for (size_t i = 0; i < body_count; i++) {
        most_regions = max_u64(most_regions, bodies[i].regions);
        if (!make_room(runner, &bodies[i]))
            return log_out_of_memory("the readings");
    }
    struct pmu_counts *counts = SCRATCH_ARRAY(struct pmu_counts, most_regions);

    if (!counts)
        return log_out_of_memory("the readings");
    progress_add(&runner->progress,
                 runner->first_warm_ups + windows * (runner->warm_ups + runner->repeats));
    for (size_t pass = 0; pass < runner->pass_count; pass++) {
        for (size_t i = 0; i < body_count && status == STATUS_OK; i++) {
            status = run_window(runner, &bodies[i], pass, warm_ups, counts);
            warm_ups = runner->warm_ups;
        }
    }
    return status;
}

void series_judge(const struct series *series, struct pmu_placement *placement)
{
    enum pmu_reading_status worst = PMU_READING_VALID;

    for (uint64_t run = 0; run < series->runs; run++)
        worst = max_u64(worst, series->status[run]);
    pmu_apply_judgement(placement, worst);
}
