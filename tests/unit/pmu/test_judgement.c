/* Readings that must not be given as counts. */
#include "tests/unit/pmu/mock.h"

#include <string.h>

#define TOO_FAR   "the counter moved further than any CPU could in that time"
#define TOO_WIDE  "the count outgrew the counter's width: measure a shorter run"
#define HUGE_JUMP (UINT64_C(1) << 47) /* at 1,024 a tick, half a minute of a 4 GHz clock */

static void impossible_is_worse_than_wrapped(void **state)
{
    const struct pmu_counts counts = {.wrapped = 0x6, .impossible = 0xc};

    assert_int_equal(pmu_judge_reading(&counts, 0), PMU_READING_VALID);
    assert_int_equal(pmu_judge_reading(&counts, 1), PMU_READING_WRAPPED);
    assert_int_equal(pmu_judge_reading(&counts, 2), PMU_READING_IMPOSSIBLE);
    assert_int_equal(pmu_judge_reading(&counts, 3), PMU_READING_IMPOSSIBLE);
    assert_true(PMU_READING_VALID < PMU_READING_WRAPPED);
    assert_true(PMU_READING_WRAPPED < PMU_READING_IMPOSSIBLE);
}

static void a_valid_reading_keeps_its_status_and_note(void **state)
{
    struct pmu_placement placement = {.status = PMU_SUBSTITUTE, .note = "close"};

    pmu_apply_judgement(&placement, PMU_READING_VALID);
    assert_int_equal(placement.status, PMU_SUBSTITUTE);
    assert_string_equal(placement.note, "close");
}

static void overhead_is_subtracted_down_to_zero(void **state)
{
    assert_int_equal(pmu_less_overhead(10, 6), 4);
    assert_int_equal(pmu_less_overhead(5, 6), 0);
}

static void keep_first_line(void *kept, const char *line)
{
    if (!*(char *)kept)
        memcpy(kept, line, strlen(line) + 1);
}

static void assert_instructions_refused(const struct pmu_stat *stat, const char *reason)
{
    char line[200] = "";

    assert_int_equal(stat->placement[PMU_INSTRUCTIONS].status, PMU_NOT_COUNTED);
    assert_string_equal(stat->placement[PMU_INSTRUCTIONS].note, reason);
    assert_int_equal(stat->value[PMU_INSTRUCTIONS], 0);
    pmu_stat_print(stat, keep_first_line, line);
    assert_non_null(strstr(line, "<not counted>  instructions  # "));
    assert_non_null(strstr(line, reason));
}

static void count(struct pmu_stat *stat, struct mock *mock, uint64_t events)
{
    assert_int_equal(pmu_stat_start(stat), PMU_OK);
    mock_run(mock, events);
    assert_int_equal(pmu_stat_end(stat), PMU_OK);
}

static void assert_counts_again(struct pmu_stat *stat, struct mock *mock)
{
    count(stat, mock, 1234);
    assert_int_equal(stat->placement[PMU_INSTRUCTIONS].status, PMU_COUNTED);
    assert_null(stat->placement[PMU_INSTRUCTIONS].note);
    assert_int_equal(stat->value[PMU_INSTRUCTIONS], 1234);
}

static void an_impossible_reading_is_refused_until_the_next_run(void **state)
{
    for (int amd = 0; amd < 2; amd++) {
        struct mock *mock = amd ? mock_amd(ZEN2, 6, false) : mock_skylake();
        struct pmu_stat stat;

        assert_int_equal(pmu_stat_create(&stat, mock_ready(mock)), PMU_OK);
        count(&stat, mock, HUGE_JUMP);
        assert_instructions_refused(&stat, TOO_FAR);
        assert_counts_again(&stat, mock);
    }
}

static void a_wrapped_reading_is_refused_until_the_next_run(void **state)
{
    struct mock *mock = mock_skylake();
    struct pmu *pmu = mock_ready(mock);
    struct pmu_stat stat;

    /* Counters this narrow could wrap in the shortest run. */
    mock->width = pmu->caps.general_width = pmu->caps.fixed_width = 24;
    assert_int_equal(pmu_stat_create(&stat, pmu), PMU_OK);
    count(&stat, mock, (1 << 24) + 5);
    assert_instructions_refused(&stat, TOO_WIDE);
    assert_counts_again(&stat, mock);
}

static void jump_in_first_pass(void *context)
{
    struct mock *mock = context;
    bool counts_instructions =
        (mock->is.select[0] & 0xff) == 0xc0 || (mock->is.select[1] & 0xff) == 0xc0;

    mock_run(mock, counts_instructions ? HUGE_JUMP : 1234);
}

static void each_pass_of_a_run_is_judged_by_itself(void **state)
{
    struct mock *mock = mock_intel(YONAH, 1, 2, 0);
    struct pmu_stat stat;

    /* The jump needs 48-bit counters. */
    mock->width = 48;
    mock_leaf(mock, 0xa, 0)->eax += 8 << 16;
    assert_int_equal(pmu_stat_run(&stat, mock_ready(mock), jump_in_first_pass, mock), PMU_OK);
    assert_instructions_refused(&stat, TOO_FAR);
    assert_int_equal(stat.value[PMU_BRANCH_MISSES], 1234);
}

/* Every window costs 50 events, but the chosen ones wrap a 24-bit counter round to 3. */
static unsigned wrapping_windows;
static bool (*plain_write)(void *context, uint32_t msr, uint64_t value);

static bool write_with_cost(void *context, uint32_t msr, uint64_t value)
{
    bool written = plain_write(context, msr, value);

    if (msr == 0x38f && value) {
        mock_run(context, wrapping_windows & 1 ? (1 << 24) + 3 : 50);
        wrapping_windows >>= 1;
    }
    return written;
}

static struct mock *create_with_wraps(struct pmu_stat *stat, unsigned windows)
{
    struct mock *mock = mock_skylake();
    struct pmu *pmu = mock_ready(mock);

    mock->width = pmu->caps.general_width = pmu->caps.fixed_width = 24;
    plain_write = pmu->ops.write_msr;
    pmu->ops.write_msr = write_with_cost;
    wrapping_windows = windows;
    assert_int_equal(pmu_stat_create(stat, pmu), PMU_OK);
    wrapping_windows = 0;
    return mock;
}

static void an_invalid_empty_run_is_never_the_overhead(void **state)
{
    struct pmu_stat stat;

    for (unsigned window = 0; window < 4; window++) {
        struct mock *mock = create_with_wraps(&stat, 1u << window);
        assert_int_equal(stat.placement[PMU_INSTRUCTIONS].status, PMU_COUNTED);
        assert_int_equal(stat.overhead[PMU_INSTRUCTIONS], 50);
        assert_counts_again(&stat, mock);
    }
}

static void with_no_valid_empty_run_there_is_no_count(void **state)
{
    struct pmu_stat stat;

    count(&stat, create_with_wraps(&stat, ~0u), 1234);
    assert_instructions_refused(&stat, TOO_WIDE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(impossible_is_worse_than_wrapped),
        cmocka_unit_test(a_valid_reading_keeps_its_status_and_note),
        cmocka_unit_test(overhead_is_subtracted_down_to_zero),
        cmocka_unit_test(an_impossible_reading_is_refused_until_the_next_run),
        cmocka_unit_test(a_wrapped_reading_is_refused_until_the_next_run),
        cmocka_unit_test(each_pass_of_a_run_is_judged_by_itself),
        cmocka_unit_test(an_invalid_empty_run_is_never_the_overhead),
        cmocka_unit_test(with_no_valid_empty_run_there_is_no_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
