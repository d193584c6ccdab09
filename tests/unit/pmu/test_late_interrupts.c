/* How many interrupts that find no overflow are taken for late ones, and for how long. */
#include "tests/unit/pmu/two_cpus.h"

static struct pmu_counter often, seldom;

/* The two overflow together at every tenth interrupt. */
static void start_both(void)
{
    open_two_cpus(mock_amd(ZEN4, 6, true));
    start_counter(0, &often, NULL, PMU_CYCLES, 1000000);
    start_counter(0, &seldom, NULL, PMU_INSTRUCTIONS, 10000000);
}

static void serve(unsigned interrupts, uint64_t period)
{
    while (interrupts--) {
        run_on(0, period);
        assert_true(pmu_bank_interrupt(&banks[0]) & PMU_COUNTER_SLOTS);
    }
}

static unsigned late_in_a_row(void)
{
    unsigned late = 0;

    while (pmu_bank_interrupt(&banks[0]) == PMU_PMI_LATE)
        late++;
    return late;
}

static void merged_interrupts_excuse_no_more_than_one_for_each_counter(void **state)
{
    start_both();
    serve(1000, 1000000);
    assert_int_equal(late_in_a_row(), 2);
}

static void they_excuse_none_after_a_quiet_time(void **state)
{
    start_both();
    for (unsigned round = 0; round < 20; round++) {
        serve(100, 1000000);
        mock_tsc += 30000000000;
        assert_int_equal(late_in_a_row(), 0);
    }
}

static void the_wait_ends_even_though_sampling_goes_on(void **state)
{
    for (unsigned interrupts = 250; interrupts <= 290; interrupts += 40) { /* 2^28 is 268 million */
        start_both();
        serve(10, 1000000);
        pmu_counter_stop(&banks[0], &seldom);
        serve(interrupts, 1000000);
        assert_int_equal(late_in_a_row(), interrupts == 250);
    }
}

/* Each interrupt belongs to the overflow before the one that it serves. */
static void an_interrupt_is_awaited_for_as_long_as_each_may_be_one_behind(void **state)
{
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(ZEN4, 6, true));
    start_counter(0, &often, &task, PMU_CYCLES, 20000);
    run_task_on(0, &task, 20000);
    assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_OK);
    serve(30000, 20000);
    assert_int_equal(late_in_a_row(), 1);
}

static void overflows_at_switches_excuse_a_limited_number(void **state)
{
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(ZEN4, 6, true));
    start_counter(0, &often, &task, PMU_CYCLES, 1000);
    for (unsigned i = 0; i < 100; i++)
        run_task_on(0, &task, 1000);
    assert_int_equal(late_in_a_row(), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_interrupts_excuse_no_more_than_one_for_each_counter),
        cmocka_unit_test(they_excuse_none_after_a_quiet_time),
        cmocka_unit_test(the_wait_ends_even_though_sampling_goes_on),
        cmocka_unit_test(an_interrupt_is_awaited_for_as_long_as_each_may_be_one_behind),
        cmocka_unit_test(overflows_at_switches_excuse_a_limited_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
