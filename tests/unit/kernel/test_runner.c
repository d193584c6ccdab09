/* The runner and the results made from its readings, with scripted code in place of a window. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "arch/memory.h"
#include "kernel/measure/result.h"
#include "lib/format.h"

/* These stand in for arch/memory.c, arch/tsc.c and kernel/log/progress.c. */
static _Alignas(16) uint8_t arena[MIB];
static uint64_t arena_used;

void *memory_scratch(uint64_t size, uint64_t alignment)
{
    uint64_t start = align_up(arena_used, alignment);

    if (size > sizeof(arena) - start)
        return NULL;
    arena_used = start + size;
    return memset(arena + start, 0, size);
}

struct memory_mark memory_mark(void)
{
    return (struct memory_mark){.levels[0].used = arena_used};
}

void memory_release(struct memory_mark mark)
{
    arena_used = mark.levels[0].used;
}

uint64_t tsc_to_ns(uint64_t ticks)
{
    return ticks;
}

void progress_add(struct progress *progress, uint64_t runs)
{
    progress->total += runs;
}

void progress_step(struct progress *progress)
{
    progress->done++;
}

static const struct pmu_pass passes[] = {{.slots = PMU_SLOT_BIT(0) | PMU_SLOT_BIT(2)},
                                         {.slots = PMU_SLOT_BIT(1)}};

/* What ran, as a body's letter and pass for each build and a dot for each run. */
static char trace[128];

struct script {
    char letter;
    uint64_t runs;
    const uint64_t
        *values; /* of every slot, by run; without them, a code of run, region and slot */
    uint64_t wraps_in, fails_in; /* a run, counted from 1 */
    bool always_wraps;
    uint64_t smis; /* a bit for each run that has one, counted from 0 */
    size_t regions;
};

static void build(void *state, const struct pmu_pass *pass)
{
    format_append(trace, sizeof(trace), "%c%d", ((struct script *)state)->letter,
                  (int)(pass - passes));
}

static enum status run(void *state, struct noise *noise, struct pmu_counts *counts)
{
    struct script *script = state;
    uint64_t number = ++script->runs;
    bool wraps = script->always_wraps || number == script->wraps_in;

    format_append(trace, sizeof(trace), ".");
    noise->runs++;
    noise->latest.smi = script->smis >> (number - 1) & 1;
    for (size_t region = 0; region < script->regions; region++) {
        counts[region] = (struct pmu_counts){.wrapped = wraps ? PMU_SLOT_BIT(2) : 0};
        for (unsigned slot = 0; slot < PMU_SLOTS; slot++)
            counts[region].value[slot] =
                script->values ? script->values[number - 1] : 1000 * number + 100 * region + slot;
    }
    return number == script->fails_in ? STATUS_FAULT : STATUS_OK;
}

static struct body body_of(struct script *script, size_t regions)
{
    *trace = '\0';
    script->regions = regions;
    return (struct body){build, run, script, .regions = regions};
}

TEST(bodies_take_turns_in_each_pass_and_warm_ups_are_not_kept)
{
    struct script a = {.letter = 'a'}, b = {.letter = 'b'};
    struct body bodies[] = {body_of(&a, 1), body_of(&b, 1)};
    struct runner runner = {passes, 2, .warm_ups = 1, .repeats = 2};

    assert_int_equal(runner_run(&runner, bodies, 2), STATUS_OK);
    assert_string_equal(trace, "a0...b0...a1...b1...");
    assert_int_equal(runner.noise.runs, 8);
    assert_true(runner.progress.done == 12 && runner.progress.total == 12);

    const struct series *series = body_series(&bodies[0], 0, REGION_WHOLE, 2);

    assert_true(series->runs == 2 && series->raw[0] == 2002 && series->raw[1] == 3002);
    assert_int_equal(body_series(&bodies[1], 1, REGION_WHOLE, 1)->raw[1], 6001);
    assert_int_equal(body_series(&bodies[1], 1, REGION_WHOLE, 2)->runs, 0);
}

TEST(every_region_has_its_own_readings_and_times)
{
    struct script script = {.letter = 'a'};
    struct body body = body_of(&script, 3);
    struct runner runner = {passes, 2, .repeats = 2};

    assert_int_equal(runner_run(&runner, &body, 1), STATUS_OK);
    for (size_t region = 0; region < 3; region++) {
        assert_int_equal(body_series(&body, 0, region, 0)->raw[1], 2000 + 100 * region);
        assert_int_equal(body_series(&body, 1, region, PMU_SLOT_TSC)->raw[0],
                         3000 + 100 * region + PMU_SLOT_TSC);
    }
}

TEST(an_error_ends_the_runs_and_too_many_readings_start_none)
{
    struct script script = {.letter = 'a', .fails_in = 2};
    struct body body = body_of(&script, 1);
    struct runner runner = {passes, 2, .repeats = 5};

    assert_int_equal(runner_run(&runner, &body, 1), STATUS_FAULT);
    assert_string_equal(trace, "a0..");
    runner.repeats = sizeof(arena);
    assert_int_equal(runner_run(&runner, &body, 1), STATUS_BAD_REQUEST);
    assert_string_equal(trace, "a0..");
}

static const struct series *series_with_smis(uint64_t smis, bool smm_excluded, uint64_t value)
{
    const uint64_t values[] = {value, value, value, value, value, value};
    struct script script = {.letter = 'a', .values = values, .smis = smis};
    struct body body = body_of(&script, 1);
    struct runner runner = {passes, 1, .repeats = 2, .noise.smm_excluded = smm_excluded};

    assert_int_equal(runner_run(&runner, &body, 1), STATUS_OK);
    return body_series(&body, 0, REGION_WHOLE, 0);
}

TEST(a_disturbed_run_is_made_again_and_then_refused_or_doubted)
{
    const struct series *series = series_with_smis(0x7, false, 5);

    assert_string_equal(trace, "a0.a0.a0.a0..");
    assert_true(series->runs == 2 && !series->refusal && !series_doubt(series));
    assert_non_null(strstr(series_with_smis(0xff, false, 5)->refusal, "SMI"));
    series = series_with_smis(0xff, true, 5);
    assert_true(!series->refusal && series_doubt(series));
    series = series_with_smis(0xff, false, BIT(33));
    assert_string_equal(trace, "a0..");
    assert_true(!series->refusal && series_doubt(series));
}

/* Instructions on slot 0 and cycles on slot 2, in one pass. */
static struct measurement summarise(struct script *work, uint64_t runs, struct script *nothing)
{
    static struct pmu_event events[] = {{.generic = PMU_INSTRUCTIONS}, {.generic = PMU_CYCLES}};
    static struct pmu_placement placements[] = {{.status = PMU_COUNTED, .slot = 0},
                                                {.status = PMU_COUNTED, .slot = 2}};
    static const char *names[] = {"instructions", "cycles"};
    struct plan plan = {
        2, events, names, .placements = placements, .pass_count = 1, .are_rough = (bool[]){false}};
    struct body workload = body_of(work, 1), empty = body_of(nothing, 1);
    struct measurement result = {0};

    runner_run(&(struct runner){passes, 1, .repeats = 3}, &empty, 1);
    runner_run(&(struct runner){passes, 1, .repeats = runs}, &workload, 1);
    assert_true(result_summarise(&result, &plan, &workload, &empty, 0));
    return result;
}

static const uint64_t overheads[] = {9, 6, 7}, raw_values[] = {106, 4, 17, 36};

TEST(statistics_and_metrics_follow_from_the_readings)
{
    const struct count *three = summarise(&(struct script){.letter = 'a', .values = raw_values}, 3,
                                          &(struct script){.letter = 'e', .values = overheads})
                                    .counts;
    const struct count *four = summarise(&(struct script){.letter = 'a', .values = raw_values}, 4,
                                         &(struct script){.letter = 'e', .values = overheads})
                                   .counts;

    assert_int_equal(three->overhead, 6);
    assert_true(count_in_run(three, 0) == 100 && count_in_run(three, 1) == 0);
    assert_int_equal(statistics_mean(&three->value), (100 + 0 + 11) / 3);
    assert_true(three->twice_median == 11 + 11 && four->twice_median == 11 + 30);
    assert_string_equal(three->metric.unit, "insn per cycle");
    assert_true(three->metric.numerator == 37 && three->metric.denominator == 37);
}

TEST(one_bad_reading_costs_its_event_and_no_other)
{
    struct script work = {'a', .values = raw_values, .wraps_in = 2};
    struct script nothing = {'e', .values = overheads};
    const struct count *counts = summarise(&work, 3, &nothing).counts;

    assert_int_equal(counts[0].status, PMU_COUNTED);
    assert_int_equal(counts[1].status, PMU_NOT_COUNTED);
    assert_non_null(strstr(counts[1].note, "width"));
    assert_non_null(strstr(counts[0].metric.unit, "/sec")); /* no cycles to divide by */
}

TEST(the_overhead_is_the_least_valid_empty_run)
{
    struct script work = {'a', .values = raw_values};
    struct script nothing = {'e', .values = overheads, .wraps_in = 2};
    const struct count *counts = summarise(&work, 3, &nothing).counts;

    assert_true(counts[0].status == PMU_COUNTED && counts[0].overhead == 6);
    assert_true(counts[1].status == PMU_COUNTED && counts[1].overhead == 7);
}

TEST(an_event_with_no_valid_empty_run_is_not_counted)
{
    struct script work = {'a', .values = raw_values};
    struct script nothing = {'e', .values = overheads, .always_wraps = true};
    const struct count *counts = summarise(&work, 3, &nothing).counts;

    assert_int_equal(counts[0].status, PMU_COUNTED);
    assert_int_equal(counts[1].status, PMU_NOT_COUNTED);
    assert_non_null(strstr(counts[1].note, "width"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bodies_take_turns_in_each_pass_and_warm_ups_are_not_kept),
        cmocka_unit_test(every_region_has_its_own_readings_and_times),
        cmocka_unit_test(an_error_ends_the_runs_and_too_many_readings_start_none),
        cmocka_unit_test(a_disturbed_run_is_made_again_and_then_refused_or_doubted),
        cmocka_unit_test(statistics_and_metrics_follow_from_the_readings),
        cmocka_unit_test(one_bad_reading_costs_its_event_and_no_other),
        cmocka_unit_test(the_overhead_is_the_least_valid_empty_run),
        cmocka_unit_test(an_event_with_no_valid_empty_run_is_not_counted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
