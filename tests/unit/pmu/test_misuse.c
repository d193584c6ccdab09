/* Calls on the wrong CPU, failed switches, bad readings, and counters that outlive their bank. */
#include "tests/unit/pmu/two_cpus.h"

static void assert_exact(unsigned cpu, struct pmu_counter *counter, uint64_t count)
{
    assert_int_equal(value_of(cpu, counter).status, PMU_VALUE_EXACT);
    assert_int_equal(value_of(cpu, counter).count, count);
}

/* The operations act on the calling CPU, so after a migration they reach the other mock. */
static void a_stat_that_starts_on_another_cpu_writes_nothing(void **state)
{
    for (unsigned i = 0; i < 4; i++) {
        bool is_retry = i & 2;
        struct pmu_counter whole_cpu;
        struct pmu_stat stat;

        open_two_cpus(i & 1 ? mock_amd(K8, 4, false) : mock_skylake());
        start_counter(1, &whole_cpu, NULL, PMU_INSTRUCTIONS, 0);
        run_on(1, 5000);
        assert_int_equal(pmu_stat_create(&stat, &cpus[0].pmu), PMU_OK);
        if (is_retry)
            assert_int_equal(pmu_stat_start(&stat), PMU_OK);
        struct mock_registers before = cpus[1].is;
        cpus[0].pmu.ops.context = &cpus[1];
        assert_int_equal(pmu_stat_end(&stat), is_retry ? PMU_ERROR_WRONG_CPU : PMU_ERROR_ARGUMENT);
        assert_int_equal(pmu_stat_start(&stat), PMU_ERROR_WRONG_CPU);
        assert_int_equal(pmu_stat_create(&stat, &cpus[0].pmu), PMU_ERROR_WRONG_CPU);
        assert_memory_equal(&cpus[1].is, &before, sizeof before);
        assert_exact(1, &whole_cpu, 5000);
    }
}

static void slow_cpuid(void *mock, uint32_t leaf, uint32_t subleaf, struct pmu_cpuid *result)
{
    run_on(0, 2000);
    cpus[0].ops.cpuid(mock, leaf, subleaf, result);
}

static void without_global_control_a_stat_counts_no_cpuid(void **state)
{
    struct pmu_stat stat;

    open_two_cpus(mock_amd(K8, 4, false));
    cpus[0].pmu.ops.cpuid = slow_cpuid;
    assert_int_equal(pmu_stat_create(&stat, &cpus[0].pmu), PMU_OK);
    assert_int_equal(stat.placement[PMU_CYCLES].status, PMU_COUNTED);
    assert_int_equal(stat.overhead[PMU_CYCLES], 0);
}

static void a_call_on_the_wrong_cpu_says_so(void **state)
{
    struct pmu_counter counter;

    open_two_cpus(mock_skylake());
    start_counter(0, &counter, NULL, PMU_CYCLES, 0);
    assert_int_equal(pmu_counter_stop_checked(&banks[1], &counter), PMU_ERROR_WRONG_CPU);
    assert_int_equal(pmu_counter_release_checked(&banks[1], &counter), PMU_ERROR_WRONG_CPU);
    run_on(0, 70);
    assert_int_equal(pmu_counter_stop_checked(&banks[0], &counter), PMU_OK);
    assert_int_equal(pmu_counter_start(&banks[1], &counter), PMU_ERROR_WRONG_CPU);
    assert_int_equal(pmu_counter_release_checked(&banks[1], &counter), PMU_OK);
    assert_int_equal(pmu_counter_start(&banks[0], &counter), PMU_ERROR_ARGUMENT);
    assert_exact(1, &counter, 70);
}

static void a_failed_switch_in_spoils_what_is_started_or_written_until_the_next(void **state)
{
    struct pmu_counter whole_cpu, written, other, clock;
    struct pmu_task task = {0};

    open_two_cpus(mock_intel(YONAH, 1, 2, 0));
    start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
    start_counter(1, &written, &task, PMU_INSTRUCTIONS, 0);
    start_counter(1, &other, &task, PMU_BRANCHES, 0);
    assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_ERROR_BUSY);
    assert_int_equal(pmu_counter_write(&banks[0], &written, 0), PMU_OK);
    start_counter(0, &clock, &task, PMU_REF_CYCLES, 0);
    run_on(0, 17000);
    run_task_on(1, &task, 23000);
    assert_int_equal(value_of(1, &written).status, PMU_VALUE_INVALID);
    assert_int_equal(value_of(1, &clock).status, PMU_VALUE_INVALID);

    assert_int_equal(pmu_counter_write(&banks[1], &written, 0), PMU_OK);
    run_task_on(1, &task, 500);
    assert_exact(1, &written, 500);
}

static void a_reading_that_no_cpu_could_reach_is_invalid(void **state)
{
    for (uint64_t period = 0; period <= 10000; period += 10000) {
        struct pmu_counter counter;

        open_two_cpus(mock_skylake());
        start_counter(0, &counter, NULL, PMU_INSTRUCTIONS, period);
        run_on(0, 100);
        assert_exact(0, &counter, 100);
        cpus[0].is.counter[counter.slot] ^= UINT64_C(0xff) << 40; /* as if it had only 40 bits */
        assert_int_equal(value_of(0, &counter).status, PMU_VALUE_INVALID);
    }
}

static void a_thousand_events_a_tick_are_possible(void **state)
{
    struct pmu_counter counter;

    open_two_cpus(mock_skylake());
    start_counter(0, &counter, NULL, PMU_INSTRUCTIONS, 0);
    mock_tsc += 1000000000;
    mock_run(&cpus[0], 1000000000000);
    assert_exact(0, &counter, 1000000000000);
}

static void a_precise_event_is_refused(void **state)
{
    open_two_cpus(mock_skylake());
    for (unsigned precision = 1; precision <= PMU_MOST_PRECISE; precision++) {
        struct pmu_event *event = generic_event(PMU_CYCLES, PMU_RING_ALL);
        struct pmu_counter counter;

        event->precision = precision;
        assert_int_equal(pmu_counter_allocate(&banks[0], &counter, NULL, event, 1000),
                         precision == PMU_MOST_PRECISE ? PMU_OK : PMU_ERROR_UNSUPPORTED);
    }
}

static void a_close_stops_paused_counters_and_clocks(void **state)
{
    for (int has_mperf = 0; has_mperf < 2; has_mperf++) {
        struct mock *model = mock_amd(ZEN2, 6, false);
        struct pmu_counter paused, clock;

        mock_leaf(model, 6, 0)->ecx = has_mperf;
        *mock_msr(model, 0xe7) = *mock_msr(model, 0xe8) = 0;
        open_two_cpus(model);
        start_counter(1, &paused, NULL, PMU_CYCLES, 1000);
        start_counter(1, &clock, NULL, PMU_REF_CYCLES, 0);
        run_on(1, 10);
        assert_int_equal(pmu_counter_pause(&banks[1], &paused), PMU_OK);
        run_on(1, 30);
        *mock_msr(&cpus[1], 0xe7) += 25;
        pmu_bank_close(&banks[1]);
        run_on(1, 5000);
        *mock_msr(&cpus[1], 0xe7) += 5000;
        assert_exact(0, &clock, has_mperf ? 25 : 40);
        assert_true(value_of(0, &paused).count == 10 && value_of(0, &paused).time_enabled == 40);
        assert_false(paused.started || paused.paused || clock.started);
    }
}

static void reopen(unsigned cpu)
{
    pmu_bank_close(&banks[cpu]);
    assert_int_equal(pmu_bank_open(&banks[cpu], &cpus[cpu].pmu), PMU_OK);
}

static void a_task_that_outlives_a_close_leaves_the_slots_free(void **state)
{
    struct pmu_counter first, second, whole_cpu;
    struct pmu_task task = {0};

    open_two_cpus(mock_intel(YONAH, 1, 2, 0));
    start_counter(0, &first, &task, PMU_INSTRUCTIONS, 0);
    start_counter(0, &second, &task, PMU_BRANCHES, 0);
    reopen(0);
    assert_int_equal(pmu_task_exit(&banks[0], &task), PMU_OK);
    start_counter(0, &whole_cpu, NULL, PMU_CYCLES, 0);
}

static void a_cpus_counter_from_before_a_close_shares_no_slot(void **state)
{
    struct pmu_counter displaced, kept, clock, newer, refused;

    open_two_cpus(mock_intel(YONAH, 1, 2, 0));
    start_counter(0, &displaced, NULL, PMU_CYCLES, 0);
    start_counter(0, &kept, NULL, PMU_CYCLES, 0);
    start_counter(0, &clock, NULL, PMU_REF_CYCLES, 0);
    run_on(0, 100);
    reopen(0);
    assert_int_equal(value_of(1, &clock).status, PMU_VALUE_INVALID);
    start_counter(0, &newer, NULL, PMU_BRANCHES, 0);
    assert_int_equal(pmu_counter_start(&banks[0], &displaced), PMU_ERROR_BUSY);
    assert_int_equal(pmu_counter_start(&banks[0], &kept), PMU_OK);
    pmu_counter_stop(&banks[0], &newer);
    pmu_counter_release(&banks[0], &displaced);
    assert_int_equal(
        pmu_counter_allocate(&banks[0], &refused, NULL, generic_event(PMU_CYCLES, PMU_RING_ALL), 0),
        PMU_ERROR_BUSY);
    run_on(0, 20);
    assert_exact(0, &kept, 120);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stat_that_starts_on_another_cpu_writes_nothing),
        cmocka_unit_test(without_global_control_a_stat_counts_no_cpuid),
        cmocka_unit_test(a_call_on_the_wrong_cpu_says_so),
        cmocka_unit_test(a_failed_switch_in_spoils_what_is_started_or_written_until_the_next),
        cmocka_unit_test(a_reading_that_no_cpu_could_reach_is_invalid),
        cmocka_unit_test(a_thousand_events_a_tick_are_possible),
        cmocka_unit_test(a_precise_event_is_refused),
        cmocka_unit_test(a_close_stops_paused_counters_and_clocks),
        cmocka_unit_test(a_task_that_outlives_a_close_leaves_the_slots_free),
        cmocka_unit_test(a_cpus_counter_from_before_a_close_shares_no_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
