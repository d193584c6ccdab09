/* What a kernel with tasks and several CPUs does to counters, stats and interrupts. */
#include "tests/unit/pmu/session.h"
#include "tests/unit/pmu/two_cpus.h"

static struct pmu_sampler *interrupted_while_spinning;

static void interrupt_once(void)
{
    if (interrupted_while_spinning)
        pmu_overflow(interrupted_while_spinning);
    interrupted_while_spinning = NULL;
}

static void a_task_takes_another_slot_where_the_cpu_has_its_own(void **state)
{
    for (int amd = 0; amd < 2; amd++) {
        struct pmu_counter whole_cpu, counter;
        struct pmu_task task = {0};

        open_two_cpus(amd ? mock_amd(K8, 4, false) : mock_skylake());
        start_counter(0, &whole_cpu, NULL, PMU_INSTRUCTIONS, 0);
        start_counter(1, &counter, &task, PMU_INSTRUCTIONS, 0);
        assert_int_equal(counter.slot, whole_cpu.slot);
        for (unsigned turn = 0; turn < 10; turn++)
            run_task_on(turn % 2, &task, 400);
        assert_int_equal(pmu_counter_read(&banks[1], &counter), 4000);
        assert_int_equal(pmu_counter_read(&banks[0], &whole_cpu), 2000);
    }
}

static void a_counter_makes_way_for_one_that_has_less_choice(void **state)
{
    struct pmu_counter whole_cpu, narrow, wide;
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(K8, 4, false));
    start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
    struct pmu_event *event = generic_event(PMU_BRANCHES, PMU_RING_ALL);
    pmu_event_restrict(event, 0x3);
    assert_int_equal(pmu_counter_allocate(&banks[1], &narrow, &task, event, 0), PMU_OK);
    assert_int_equal(pmu_counter_start(&banks[1], &narrow), PMU_OK);
    start_counter(1, &wide, &task, PMU_INSTRUCTIONS, 0);
    assert_true(narrow.slot == 0 && wide.slot == 1);
    run_task_on(0, &task, 700);
    assert_true(narrow.slot == 1 && wide.slot == 2);
    assert_int_equal(pmu_counter_read(&banks[0], &narrow), 700);
}

static void a_clock_counts_only_while_it_is_started_and_its_task_runs(void **state)
{
    struct pmu_counter of_task, of_cpu;
    struct pmu_task task = {0};

    open_two_cpus(mock_intel(YONAH, 1, 2, 0));
    start_counter(0, &of_task, &task, PMU_REF_CYCLES, 0);
    start_counter(0, &of_cpu, NULL, PMU_REF_CYCLES, 0);
    assert_int_equal(of_task.slot, PMU_SLOT_TSC);
    assert_int_equal(pmu_counter_read(&banks[0], &of_task), 0);
    run_task_on(0, &task, 300);
    run_on(0, 5000);
    pmu_counter_stop(&banks[0], &of_cpu);
    run_task_on(1, &task, 40);
    assert_int_equal(pmu_counter_read(&banks[1], &of_task), 340);
    assert_int_equal(value_of(0, &of_cpu).count, 5300);
}

static void mperf_follows_a_task_between_cpus_that_disagree(void **state)
{
    struct mock *model = mock_amd(ZEN2, 6, false);
    struct pmu_counter counter;
    struct pmu_task task = {0};

    mock_leaf(model, 6, 0)->ecx = 1;
    *mock_msr(model, 0xe7) = *mock_msr(model, 0xe8) = 0;
    open_two_cpus(model);
    *mock_msr(&cpus[0], 0xe7) += 1000000;
    start_counter(0, &counter, &task, PMU_REF_CYCLES, 0);
    assert_int_equal(counter.slot, PMU_SLOT_MPERF);
    for (unsigned cpu = 0; cpu < 2; cpu++) {
        assert_int_equal(pmu_task_switch_in(&banks[cpu], &task), PMU_OK);
        *mock_msr(&cpus[cpu], 0xe7) += 250;
        pmu_task_switch_out(&banks[cpu]);
        *mock_msr(&cpus[cpu], 0xe7) += 9000;
    }
    assert_int_equal(pmu_counter_read(&banks[1], &counter), 500);
}

/* The operations act on the calling CPU, so after a migration they reach the other mock. */
static void a_stat_that_ends_on_another_cpu_has_no_result(void **state)
{
    for (int amd = 0; amd < 2; amd++) {
        struct pmu_counter whole_cpu;
        struct pmu_stat stat;

        open_two_cpus(amd ? mock_amd(K8, 4, false) : mock_skylake());
        start_counter(1, &whole_cpu, NULL, PMU_CYCLES, 0);
        assert_int_equal(pmu_stat_create(&stat, &cpus[0].pmu), PMU_OK);
        assert_int_equal(pmu_stat_start(&stat), PMU_OK);
        run_on(0, 1000);
        cpus[0].pmu.ops.context = &cpus[1];
        assert_int_equal(pmu_stat_end(&stat), PMU_ERROR_WRONG_CPU);
        assert_int_equal(stat.value[PMU_CYCLES], 0);
        assert_int_equal(mock_running(&cpus[1]), PMU_SLOT_BIT(whole_cpu.slot));
    }
}

static void a_pass_is_not_read_on_a_cpu_whose_id_differs_only_above_255(void **state)
{
    struct mock *mock = mock_skylake();
    struct pmu_window window;
    struct pmu_counts counts;

    mock_leaf(mock, 0xb, 0)->ebx = 2;
    struct session *session = session_on(mock);
    session_add_seven(session);
    session_plan(session);
    assert_int_equal(pmu_program(&mock->pmu, session->passes), PMU_OK);
    pmu_start(&mock->pmu, session->passes, &window);
    mock_leaf(mock, 0xb, 0)->edx = 256;
    pmu_stop(&mock->pmu, session->passes, &window);
    assert_int_equal(pmu_read(&mock->pmu, session->passes, &window, &counts), PMU_ERROR_WRONG_CPU);
}

static void a_stat_that_another_task_replaced_has_no_result(void **state)
{
    struct pmu_stat first, second;

    open_two_cpus(mock_skylake());
    assert_int_equal(pmu_stat_create(&first, &cpus[0].pmu), PMU_OK);
    assert_int_equal(pmu_stat_create(&second, &cpus[0].pmu), PMU_OK);
    assert_int_equal(pmu_stat_start(&first), PMU_OK);
    run_on(0, 1000);
    assert_int_equal(pmu_stat_start(&second), PMU_OK);
    run_on(0, 30);
    assert_int_equal(pmu_stat_end(&first), PMU_ERROR_BUSY);
    run_on(0, 4);
    assert_int_equal(pmu_stat_end(&second), PMU_OK);
    assert_int_equal(second.value[PMU_CYCLES], 34);
}

static void each_task_that_left_with_an_overflow_may_get_its_interrupt_later(void **state)
{
    struct pmu_counter counters[3];
    struct pmu_task tasks[3] = {{0}};

    open_two_cpus(mock_amd(ZEN4, 6, true));
    for (unsigned i = 0; i < 3; i++) {
        start_counter(0, &counters[i], &tasks[i], PMU_INSTRUCTIONS, 1000);
        run_task_on(0, &tasks[i], 1200);
    }
    assert_int_equal(cpus[0].raised, 3);
    for (unsigned i = 0; i < 3; i++)
        assert_int_equal(pmu_bank_interrupt(&banks[0]), PMU_PMI_LATE);
    assert_int_equal(pmu_bank_interrupt(&banks[0]), PMU_PMI_NOT_OURS);
}

static void an_interrupt_that_never_came_is_not_awaited_for_ever(void **state)
{
    struct pmu_counter counter;
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(ZEN4, 6, true));
    start_counter(0, &counter, &task, PMU_INSTRUCTIONS, 1000);
    for (unsigned i = 0; i < 5; i++)
        run_task_on(0, &task, 1000);
    assert_int_equal(pmu_bank_interrupt(&banks[0]), PMU_PMI_LATE);
    mock_tsc += 1000000000;
    assert_int_equal(pmu_bank_interrupt(&banks[0]), PMU_PMI_NOT_OURS);
}

/* The first overflow's interrupt serves both, and the second's is still due at the stop. */
static void a_stop_waits_for_the_interrupt_of_an_overflow_that_was_served_early(void **state)
{
    struct session *session = session_on(mock_amd(ZEN4, 6, true));

    session_add_raw(session, 0xc0);
    session_add_raw(session, 0x76);
    session_sample(session, (const uint64_t[]){1000, 1000});
    mock_run(session->mock, 1000);
    assert_int_equal(pmu_overflow(&session->sampler), 3);
    interrupted_while_spinning = &session->sampler;
    mock_spin = interrupt_once;
    pmu_sampler_stop(&session->sampler);
    assert_null(interrupted_while_spinning);
    assert_true(session->sampler.late == 1 && !session->sampler.missed);
}

static void a_switch_just_before_an_overflow_does_not_move_it(void **state)
{
    struct pmu_counter counter;
    struct pmu_task task = {0};

    open_two_cpus(mock_intel(NEHALEM, 3, 4, 3)); /* It loads no less than 32. */
    start_counter(0, &counter, &task, PMU_BRANCHES, 1000);
    run_task_on(0, &task, 995);
    run_task_on(1, &task, 105);
    assert_int_equal(pmu_counter_read(&banks[1], &counter), 900);
}

static void four_events_pass(struct mock *mock)
{
    mock_run(mock, 4);
}

static void a_reload_without_global_control_loses_no_event(void **state)
{
    struct session *session = session_on(mock_amd(K8, 4, false));

    session_add(session, PMU_INSTRUCTIONS, PMU_RING_ALL);
    session_add(session, PMU_INSTRUCTIONS, PMU_RING_ALL);
    session_sample(session, (const uint64_t[]){300, 0});
    session->mock->between_accesses = four_events_pass;
    session_run_sampled(session, 30000, 10, 0);
    session->mock->between_accesses = NULL;
    pmu_sampler_stop(&session->sampler);
    assert_true(session_counter(session, 0)->overflows >= 100);
    assert_int_equal(session_counter(session, 0)->total, session_counter(session, 1)->total);
}

static void a_bank_that_was_never_opened_refuses_every_call(void **state)
{
    struct pmu_bank unopened = {0};
    struct pmu_counter counter, clock;
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(K8, 4, false));
    start_counter(0, &counter, &task, PMU_INSTRUCTIONS, 1000);
    start_counter(0, &clock, &task, PMU_REF_CYCLES, 0);
    assert_int_equal(pmu_task_switch_in(&unopened, &task), PMU_ERROR_UNUSABLE);
    assert_int_equal(pmu_counter_write(&unopened, &counter, 5), PMU_ERROR_UNUSABLE);
    assert_int_equal(pmu_counter_start(&unopened, &counter), PMU_ERROR_UNUSABLE);
    assert_int_equal(pmu_counter_read(&unopened, &clock), 0);
    assert_int_equal(pmu_bank_interrupt(&unopened), PMU_PMI_NOT_OURS);
    pmu_task_switch_out(&unopened);
    pmu_counter_release(&unopened, &counter);
    pmu_bank_close(&unopened);
    assert_int_equal(pmu_bank_open(&unopened, NULL), PMU_ERROR_ARGUMENT);
    assert_int_equal(pmu_task_switch_in(&banks[0], NULL), PMU_ERROR_ARGUMENT);
}

static void a_counter_is_not_given_to_its_task_twice(void **state)
{
    struct pmu_counter counter;
    struct pmu_task task = {0};

    open_two_cpus(mock_skylake());
    start_counter(0, &counter, &task, PMU_CYCLES, 0);
    assert_int_equal(pmu_counter_allocate(&banks[0], &counter, &task,
                                          generic_event(PMU_BRANCHES, PMU_RING_ALL), 0),
                     PMU_ERROR_ARGUMENT);
    run_task_on(0, &task, 60);
    assert_int_equal(pmu_counter_read(&banks[0], &counter), 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_takes_another_slot_where_the_cpu_has_its_own),
        cmocka_unit_test(a_counter_makes_way_for_one_that_has_less_choice),
        cmocka_unit_test(a_clock_counts_only_while_it_is_started_and_its_task_runs),
        cmocka_unit_test(mperf_follows_a_task_between_cpus_that_disagree),
        cmocka_unit_test(a_stat_that_ends_on_another_cpu_has_no_result),
        cmocka_unit_test(a_pass_is_not_read_on_a_cpu_whose_id_differs_only_above_255),
        cmocka_unit_test(a_stat_that_another_task_replaced_has_no_result),
        cmocka_unit_test(each_task_that_left_with_an_overflow_may_get_its_interrupt_later),
        cmocka_unit_test(an_interrupt_that_never_came_is_not_awaited_for_ever),
        cmocka_unit_test(a_stop_waits_for_the_interrupt_of_an_overflow_that_was_served_early),
        cmocka_unit_test(a_switch_just_before_an_overflow_does_not_move_it),
        cmocka_unit_test(a_reload_without_global_control_loses_no_event),
        cmocka_unit_test(a_counter_is_not_given_to_its_task_twice),
        cmocka_unit_test(a_bank_that_was_never_opened_refuses_every_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
