/* Counters that take turns, pauses, task exit, and the seven events of one task. */
#include "pmu/internal/support.h"
#include "tests/unit/pmu/two_cpus.h"

#include <stdio.h>
#include <string.h>

static void start_multiplexed(struct pmu_counter *counter, struct pmu_task *task, uint32_t slots)
{
    struct pmu_event *event = generic_event(PMU_BRANCHES, PMU_RING_ALL);

    pmu_event_restrict(event, slots);
    assert_int_equal(pmu_counter_allocate_multiplexed(&banks[0], counter, task, event), PMU_OK);
    assert_int_equal(pmu_counter_start(&banks[0], counter), PMU_OK);
}

static void turns_are_even_beside_a_counter_that_fits_nowhere(void **state)
{
    for (int by_tick = 0; by_tick < 2; by_tick++) {
        struct pmu_counter whole_cpu, counters[6];
        struct pmu_task task = {0};

        open_two_cpus(mock_amd(K8, 4, false));
        start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
        for (unsigned i = 0; i < 6; i++)
            start_multiplexed(&counters[i], &task, i ? 0xf : 0x1);
        for (unsigned turn = 0; turn < 10; turn++) {
            assert_int_equal(turn && by_tick ? pmu_task_rotate(&banks[0])
                                             : pmu_task_switch_in(&banks[0], &task),
                             PMU_OK);
            run_on(0, 100);
            if (!by_tick)
                pmu_task_switch_out(&banks[0]);
        }
        assert_int_equal(value_of(0, &counters[0]).status, PMU_VALUE_NOT_COUNTED);
        for (unsigned i = 1; i < 6; i++) {
            struct pmu_counter_value value = value_of(0, &counters[i]);
            assert_int_equal(value.status, PMU_VALUE_SCALED);
            assert_true(value.count == 600 && value.estimate == 1000);
            assert_true(value.time_running == 600 && value.time_enabled == 1000);
        }
    }
}

static void a_tick_with_nothing_waiting_touches_no_register(void **state)
{
    struct pmu_counter counter;
    struct pmu_task task = {0};

    open_two_cpus(mock_skylake());
    start_multiplexed(&counter, &task, 0xf);
    assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_OK);
    cpus[0].fault = MOCK_READS_FAULT;
    mock_tsc += 1000000;
    assert_int_equal(pmu_task_rotate(&banks[0]), PMU_OK);
    assert_int_equal(cpus[0].faults, 0);
    assert_int_equal(value_of(0, &counter).status, PMU_VALUE_INVALID);
}

static void time_passes(struct mock *mock)
{
    run_on(0, 5);
}

static void a_counter_that_is_pushed_to_another_slot_owns_up_to_the_gap(void **state)
{
    struct pmu_counter pushed, pinned;
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(K8, 4, false));
    start_multiplexed(&pushed, &task, 0xf);
    assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_OK);
    run_on(0, 1000);
    cpus[0].between_accesses = time_passes;
    start_counter(0, &pinned, &task, PMU_CYCLES, 0);
    assert_true(pinned.slot == 0 && pushed.slot == 1);
    assert_int_equal(value_of(0, &pushed).status, PMU_VALUE_SCALED);
}

static void the_tick_keeps_a_counter_that_nobody_reads_from_losing_a_wrap(void **state)
{
    struct pmu_counter whole_cpu;

    open_two_cpus(mock_intel(YONAH, 1, 2, 0)); /* 40 bits */
    start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
    for (unsigned tick = 0; tick < 3 << 8; tick++) {
        run_on(0, UINT64_C(1) << 32);
        assert_int_equal(pmu_task_rotate(&banks[0]), PMU_OK);
    }
    assert_int_equal(value_of(0, &whole_cpu).count, UINT64_C(3) << 40);
}

static void a_copy_of_a_running_task_can_run_elsewhere(void **state)
{
    struct pmu_task parent = {.user_rdpmc = true};

    open_two_cpus(mock_skylake());
    assert_int_equal(pmu_task_switch_in(&banks[0], &parent), PMU_OK);
    struct pmu_task child = parent;
    assert_int_equal(pmu_task_switch_in(&banks[1], &child), PMU_OK);
}

static void multiplexed_counters_wait_for_a_pass_to_end(void **state)
{
    struct pmu_counter counter;
    struct pmu_task task = {0};
    struct pmu_stat stat;

    open_two_cpus(mock_skylake());
    start_multiplexed(&counter, &task, 0xf);
    assert_int_equal(pmu_stat_create(&stat, &cpus[0].pmu), PMU_OK);
    assert_int_equal(pmu_stat_start(&stat), PMU_OK);
    run_task_on(0, &task, 300);
    assert_int_equal(pmu_stat_end(&stat), PMU_OK);
    run_task_on(0, &task, 100);
    assert_int_equal(stat.value[PMU_BRANCHES], 300);
    assert_true(value_of(0, &counter).count == 100 && value_of(0, &counter).estimate == 400);
}

static void a_raw_code_waits_on_the_other_kind_of_core(void **state)
{
    struct pmu_counter raw[2], generic;
    struct pmu_task task = {0};
    struct pmu_event event;

    open_cpu(0, mock_lunar_lake(true));
    open_cpu(1, mock_lunar_lake(false));
    pmu_event_raw(&cpus[0].pmu.caps, 0x11c4, PMU_RING_ALL, &event);
    assert_int_equal(pmu_counter_allocate_multiplexed(&banks[0], &raw[0], &task, &event), PMU_OK);
    assert_int_equal(pmu_counter_allocate(&banks[0], &raw[1], &task, &event, 0), PMU_OK);
    for (unsigned i = 0; i < 2; i++)
        assert_int_equal(pmu_counter_start(&banks[0], &raw[i]), PMU_OK);
    start_counter(0, &generic, &task, PMU_BRANCHES, 0);
    run_task_on(0, &task, 100);
    run_task_on(1, &task, 50);
    for (unsigned i = 0; i < 2; i++) {
        assert_int_equal(value_of(0, &raw[i]).status, PMU_VALUE_SCALED);
        assert_int_equal(value_of(0, &raw[i]).count, 100);
    }
    assert_int_equal(value_of(0, &generic).status, PMU_VALUE_EXACT);
    assert_int_equal(value_of(0, &generic).count, 150);
}

static void a_task_with_rdpmc_keeps_its_slot_or_is_flagged(void **state)
{
    struct pmu_counter whole_cpu, counter;
    struct pmu_task task = {.user_rdpmc = true};

    open_two_cpus(mock_amd(K8, 4, false));
    start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
    start_counter(1, &counter, &task, PMU_CYCLES, 0);
    assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_ERROR_BUSY);
    assert_false(cpus[0].user_rdpmc);
    assert_int_equal(value_of(1, &counter).status, PMU_VALUE_INVALID);
}

static void a_forgotten_switch_out_invalidates_both_tasks(void **state)
{
    struct pmu_counter counters[2];
    struct pmu_task tasks[2] = {{0}};

    open_two_cpus(mock_skylake());
    for (unsigned i = 0; i < 2; i++)
        start_counter(0, &counters[i], &tasks[i], PMU_CYCLES, 0);
    assert_int_equal(pmu_task_switch_in(&banks[0], &tasks[0]), PMU_OK);
    assert_int_equal(pmu_task_switch_in(&banks[0], &tasks[1]), PMU_ERROR_ARGUMENT);
    for (unsigned i = 0; i < 2; i++)
        assert_int_equal(value_of(0, &counters[i]).status, PMU_VALUE_INVALID);
    assert_int_equal(mock_running(&cpus[0]), 0);
    assert_int_equal(pmu_task_switch_in(&banks[0], &tasks[0]), PMU_OK);
    assert_int_equal(pmu_task_switch_in(&banks[1], &tasks[0]), PMU_ERROR_WRONG_CPU);
    assert_int_equal(pmu_task_exit(&banks[1], &tasks[0]), PMU_ERROR_WRONG_CPU);
}

static void a_failed_allocation_has_no_value(void **state)
{
    struct pmu_counter_value value;
    struct pmu_counter counter;

    open_two_cpus(mock_skylake());
    assert_int_equal(pmu_counter_allocate_multiplexed(&banks[0], &counter, NULL,
                                                      generic_event(PMU_CYCLES, PMU_RING_ALL)),
                     PMU_ERROR_ARGUMENT);
    assert_int_equal(pmu_counter_read_value(&banks[0], &counter, &value), PMU_ERROR_ARGUMENT);
    assert_int_equal(value.status, PMU_VALUE_NOT_COUNTED);
}

static void a_pause_in_the_handler_lasts_until_the_next_start(void **state)
{
    for (int amd = 0; amd < 2; amd++) {
        struct pmu_counter sampled, counted;
        struct pmu_task task = {0};

        open_two_cpus(amd ? mock_amd(K8, 4, false) : mock_skylake());
        start_counter(0, &sampled, &task, PMU_INSTRUCTIONS, 1000);
        start_counter(0, &counted, &task, PMU_BRANCHES, 0);
        assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_OK);
        run_on(0, 1010);
        unsigned slot = pmu_first_slot(pmu_bank_interrupt(&banks[0]));
        assert_int_equal(pmu_counter_pause(&banks[0], banks[0].loaded[slot]), PMU_OK);
        run_on(0, 5000);
        pmu_task_switch_out(&banks[0]);
        run_task_on(1, &task, 3500);
        assert_true(sampled.paused && cpus[0].raised + cpus[1].raised == 1);

        assert_int_equal(pmu_counter_start(&banks[1], &sampled), PMU_OK);
        run_task_on(1, &task, 490);
        assert_int_equal(pmu_counter_read(&banks[1], &sampled), 500);
        assert_int_equal(value_of(1, &sampled).status, PMU_VALUE_SCALED);
        assert_true(value_of(1, &sampled).count == 1500 && value_of(1, &sampled).estimate == 10000);
        assert_int_equal(value_of(1, &counted).status, PMU_VALUE_EXACT);
    }
}

static void collect(void *text, const char *line)
{
    size_t length = strlen(text);
    snprintf((char *)text + length, 2048 - length, "%s", line);
}

static void the_seven_events_of_a_task_say_which_are_estimates(void **state)
{
    struct pmu_counter whole_cpu;
    struct pmu_task_stat stat;
    struct pmu_task task = {0};
    char text[2048] = "";

    open_two_cpus(mock_intel(YONAH, 1, 2, 0));
    start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
    assert_int_equal(pmu_task_stat_start(&banks[1], &stat, &task, PMU_RING_USER, 0x7f),
                     PMU_ERROR_BUSY);
    assert_int_equal(pmu_task_stat_start(&banks[1], &stat, &task, PMU_RING_USER, 1), PMU_OK);
    assert_int_equal(pmu_task_stat_start(&banks[1], &stat, &task, PMU_RING_USER, 1),
                     PMU_ERROR_ARGUMENT);
    for (unsigned turn = 0; turn < 8; turn++)
        run_task_on(turn % 2, &task, 1000);
    assert_int_equal(pmu_task_exit(&banks[0], &task), PMU_OK);
    assert_int_equal(pmu_task_stat_end(&banks[0], &stat), PMU_OK);
    pmu_task_stat_print(&stat, collect, text);
    assert_string_equal(
        text, "             8,000  instructions\n"
              "             8,000  cycles  # estimated from 12% of the time\n"
              "             8,000  ref-cycles  # TSC: elapsed time, halted or not, in all rings\n"
              "             8,000  cache-references  # estimated from 12% of the time\n"
              "             8,000  cache-misses  # estimated from 12% of the time\n"
              "             8,000  branches  # estimated from 12% of the time\n"
              "     <not counted>  branch-misses  # no counter was ever free for it\n");
}

static void scaling_agrees_with_128_bit_arithmetic(void **state)
{
    uint64_t random = 1;

    for (unsigned i = 0; i < 10000; i++) {
        uint64_t numbers[3];
        for (unsigned n = 0; n < 3; n++) {
            random = random * 6364136223846793005u + 1442695040888963407u;
            numbers[n] = (random >> (1 + (random >> 20) % 63)) + 1;
        }
        assert_int_equal(pmu_scale(numbers[0], numbers[1], numbers[2]),
                         (uint64_t)((__uint128_t)numbers[0] * numbers[1] / numbers[2]));
    }
}

static void a_written_value_is_not_scaled(void **state)
{
    struct pmu_counter counter;

    open_two_cpus(mock_skylake());
    start_counter(0, &counter, NULL, PMU_CYCLES, 0);
    assert_int_equal(pmu_counter_write(&banks[0], &counter, 1000000), PMU_OK);
    run_on(0, 100);
    assert_int_equal(pmu_counter_pause(&banks[0], &counter), PMU_OK);
    run_on(0, 100);
    assert_int_equal(value_of(0, &counter).estimate, 1000200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_are_even_beside_a_counter_that_fits_nowhere),
        cmocka_unit_test(a_tick_with_nothing_waiting_touches_no_register),
        cmocka_unit_test(a_counter_that_is_pushed_to_another_slot_owns_up_to_the_gap),
        cmocka_unit_test(the_tick_keeps_a_counter_that_nobody_reads_from_losing_a_wrap),
        cmocka_unit_test(a_copy_of_a_running_task_can_run_elsewhere),
        cmocka_unit_test(multiplexed_counters_wait_for_a_pass_to_end),
        cmocka_unit_test(a_raw_code_waits_on_the_other_kind_of_core),
        cmocka_unit_test(a_task_with_rdpmc_keeps_its_slot_or_is_flagged),
        cmocka_unit_test(a_forgotten_switch_out_invalidates_both_tasks),
        cmocka_unit_test(a_failed_allocation_has_no_value),
        cmocka_unit_test(a_pause_in_the_handler_lasts_until_the_next_start),
        cmocka_unit_test(the_seven_events_of_a_task_say_which_are_estimates),
        cmocka_unit_test(scaling_agrees_with_128_bit_arithmetic),
        cmocka_unit_test(a_written_value_is_not_scaled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
