#include "kernel/measure/runner.h"

#include "arch/memory.h"
#include "kernel/log/log.h"

#define MOST_TRIES 4

/* A second or two. What disturbed a longer run would disturb the next one too, and is a tiny part
 * of it, so that run is kept and marked. */
#define LONG_RUN_TICKS BIT(32)

static uint32_t slots_read(const struct runner *runner, size_t pass)
{
    return runner->passes[pass].slots | PMU_SLOT_BIT(PMU_SLOT_TSC) |
           (runner->side_slots ? runner->side_slots[pass] : 0);
}

uint64_t runner_bytes_per_repeat(const struct runner *runner)
{
    uint64_t series = 0;

    for (size_t i = 0; i < runner->pass_count; i++)
        series += pmu_slot_count(slots_read(runner, i));
    return series * (sizeof(uint64_t) + sizeof(uint8_t));
}

static bool make_room(const struct runner *runner, struct body *body)
{
    size_t rows = runner->pass_count * body->regions;

    body->series = memory_scratch(rows * sizeof(*body->series), _Alignof(struct series));
    for (size_t row = 0; body->series && row < rows; row++) {
        PMU_FOR_EACH_SLOT (slot, slots_read(runner, row / body->regions)) {
            struct series *series = &body->series[row][slot];

            series->raw = SCRATCH_ARRAY(uint64_t, runner->repeats);
            series->status = SCRATCH_ARRAY(uint8_t, runner->repeats);
            if (!series->raw || !series->status)
                return false;
        }
    }
    return body->series;
}

void body_refuse(const struct body *body, size_t pass, const struct tampering *tampering)
{
    for (size_t region = 0; region < body->regions; region++)
        for (unsigned slot = 0; slot < PMU_SLOTS; slot++)
            if (tampering->cause[slot])
                body_series(body, pass, region, slot)->refusal = tampering->cause[slot];
}

void body_doubt(const struct body *body, size_t pass, const char *cause)
{
    for (size_t region = 0; region < body->regions; region++)
        for (unsigned slot = 0; slot < PMU_SLOTS; slot++)
            body_series(body, pass, region, slot)->doubt = cause;
}

/* One body in one pass. */
struct turn {
    struct runner *runner;
    const struct body *body;
    size_t pass;
    struct pmu_counts *counts; /* of the latest run, by region */
};

static bool is_disturbed(const struct noise *noise)
{
    return noise->latest.smi || noise->latest.interrupt;
}

static bool was_long(const struct turn *turn)
{
    return turn->counts[REGION_WHOLE].value[PMU_SLOT_TSC] > LONG_RUN_TICKS;
}

/* Why the latest run is worthless, though no better one was had; or NULL. */
static const char *refusal_of_run(const struct turn *turn)
{
    const struct noise *noise = &turn->runner->noise;

    if (!is_disturbed(noise) || was_long(turn))
        return NULL;
    if (noise->latest.interrupt)
        return "an interrupt came in every try, and its handler would be in the count";
    return noise->smm_excluded ? NULL
                               : "an SMI came in every try, and its work would be in the count: "
                                 "measure a shorter run";
}

/* This comes between runs, so it does little, to leave caches and predictors as they were. */
static void keep(const struct turn *turn)
{
    const struct noise *noise = &turn->runner->noise;
    const char *refusal = refusal_of_run(turn);

    for (size_t region = 0; region < turn->body->regions; region++) {
        PMU_FOR_EACH_SLOT (slot, slots_read(turn->runner, turn->pass)) {
            struct series *series = body_series(turn->body, turn->pass, region, slot);

            series->raw[series->runs] = turn->counts[region].value[slot];
            series->status[series->runs++] = pmu_judge_reading(&turn->counts[region], slot);
            if (refusal)
                series->refusal = refusal;
        }
    }
    body_refuse(turn->body, turn->pass, &noise->latest.tampering);
    if (is_disturbed(noise))
        body_doubt(turn->body, turn->pass, "an SMI or an interrupt came during a run");
}

static enum status warm_up(const struct turn *turn)
{
    struct noise noise = {0};

    for (uint64_t run = 0; run < turn->runner->warm_ups; run++) {
        enum status status = turn->body->run(turn->body->state, &noise, turn->counts);

        if (status != STATUS_OK)
            return status;
        progress_step(&turn->runner->progress);
    }
    for (size_t region = 0; noise.runs && region < turn->body->regions; region++) {
        PMU_FOR_EACH_SLOT (slot, slots_read(turn->runner, turn->pass)) {
            struct series *series = body_series(turn->body, turn->pass, region, slot);

            series->has_warm_up = !is_disturbed(&noise);
            series->warm_up = turn->counts[region].value[slot];
        }
    }
    return STATUS_OK;
}

/* The window is written before its warm-up, as a store would evict it from the code caches. */
static enum status begin_turn(const struct turn *turn)
{
    const struct body *body = turn->body;
    const struct pmu_pass *pass = &turn->runner->passes[turn->pass];
    enum status status =
        body->cool && !turn->runner->warm_ups ? body->cool(body->state, pass) : STATUS_OK;

    if (status != STATUS_OK)
        return status;
    body->build(body->state, pass);
    return warm_up(turn);
}

/* Runs until a run is undisturbed, or there have been `most_tries`. */
static enum status try_run(const struct turn *turn, unsigned most_tries, bool starts_cold)
{
    struct noise *noise = &turn->runner->noise;

    for (unsigned tries = 1;; tries++) {
        enum status status = turn->body->run(turn->body->state, noise, turn->counts);

        if (status != STATUS_OK || !is_disturbed(noise) || tries == most_tries || was_long(turn))
            return status;
        noise->runs--;
        noise->repeated_runs++;
        if (starts_cold && (status = begin_turn(turn)) != STATUS_OK)
            return status;
    }
}

static enum status run_turn(const struct turn *turn)
{
    struct runner *runner = turn->runner;
    enum status status = begin_turn(turn);
    unsigned most_tries = MOST_TRIES;

    for (uint64_t run = 0; run < runner->repeats && status == STATUS_OK; run++) {
        status = try_run(turn, most_tries, run == 0 && !runner->warm_ups);
        if (status != STATUS_OK)
            break;
        /* More tries did not help this run, and would only multiply the time of the others. */
        if (is_disturbed(&runner->noise))
            most_tries = 1;
        keep(turn);
        progress_step(&runner->progress);
    }
    return status;
}

enum status runner_run(struct runner *runner, struct body *bodies, size_t body_count)
{
    uint64_t most_regions = 0, windows = runner->pass_count * body_count;
    enum status status = STATUS_OK;

    for (size_t i = 0; i < body_count; i++) {
        most_regions = max_u64(most_regions, bodies[i].regions);
        if (!make_room(runner, &bodies[i]))
            return log_out_of_memory("the readings");
    }
    struct pmu_counts *counts = SCRATCH_ARRAY(struct pmu_counts, most_regions);

    if (!counts)
        return log_out_of_memory("the readings");
    progress_add(&runner->progress, windows * (runner->warm_ups + runner->repeats));
    for (size_t pass = 0; pass < runner->pass_count; pass++)
        for (size_t i = 0; i < body_count && status == STATUS_OK; i++)
            status = run_turn(&(struct turn){runner, &bodies[i], pass, counts});
    return status;
}

uint64_t series_least_run(const struct series *series)
{
    uint64_t least = 0;

    for (uint64_t run = 1; run < series->runs; run++)
        if (series->status[run] != series->status[least]
                ? series->status[run] < series->status[least]
                : series->raw[run] < series->raw[least])
            least = run;
    return least;
}

const char *series_doubt(const struct series *series)
{
    bool varied = series->runs && series->has_warm_up && series->warm_up != series->raw[0];

    if (series->doubt)
        return series->doubt;
    for (uint64_t run = 1; run < series->runs; run++)
        varied |= series->raw[run] != series->raw[0];
    return varied ? "it varied from run to run" : NULL;
}

void series_judge(const struct series *series, struct pmu_placement *placement)
{
    enum pmu_reading_status worst = PMU_READING_VALID;

    for (uint64_t run = 0; run < series->runs; run++)
        worst = max_u64(worst, series->status[run]);
    pmu_apply_judgement(placement, worst);
    if (series->refusal) {
        placement->status = PMU_NOT_COUNTED;
        placement->note = series->refusal;
    }
}
