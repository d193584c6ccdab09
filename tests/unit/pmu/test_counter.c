/* Single counters, tasks, and the seven-event stat. */
#include "tests/unit/pmu/session.h"

#include <stdio.h>
#include <string.h>

static struct pmu_bank bank;

static struct session *open_bank(struct mock *mock)
{
    struct session *session = session_on(mock);
    assert_int_equal(pmu_bank_open(&bank, &mock->pmu), PMU_OK);
    return session;
}

static void start_new(struct pmu_counter *counter, struct pmu_task *task,
                      const struct pmu_event *event, uint64_t period)
{
    assert_int_equal(pmu_counter_allocate(&bank, counter, task, event, period), PMU_OK);
    assert_int_equal(pmu_counter_start(&bank, counter), PMU_OK);
}

static void the_tsc_is_shared_and_read_only(void **state)
{
    struct pmu_counter first, second;
    struct pmu_event tsc;

    open_bank(mock_skylake());
    pmu_event_tsc(&tsc);
    start_new(&first, NULL, &tsc, 0);
    start_new(&second, NULL, &tsc, 0);
    uint64_t earlier = pmu_counter_read(&bank, &first);
    assert_true(earlier && pmu_counter_read(&bank, &second) >= earlier);
    assert_int_equal(pmu_counter_write(&bank, &first, 0), PMU_ERROR_UNSUPPORTED);
    assert_int_equal(pmu_counter_allocate(&bank, &second, NULL, &tsc, 100), PMU_ERROR_UNSUPPORTED);
    tsc.rings = PMU_RING_USER;
    assert_int_equal(pmu_counter_allocate(&bank, &second, NULL, &tsc, 0), PMU_ERROR_UNSUPPORTED);
}

static void allocation_follows_capabilities_and_use(void **state)
{
    struct session *session = open_bank(mock_intel(PENRYN, 2, 2, 3));
    struct pmu_event *edge = session_add_raw(session, 0x010400c0);
    struct pmu_counter counters[3];
    struct pmu_description fixed;

    edge->slots |= PMU_FIXED_BIT(0);
    for (unsigned i = 0; i < 2; i++) {
        start_new(&counters[i], NULL, edge, 0);
        assert_int_equal(counters[i].slot, i);
    }
    assert_int_equal(pmu_counter_allocate(&bank, &counters[2], NULL, edge, 0), PMU_ERROR_BUSY);
    session_plan(session);
    assert_int_equal(pmu_program(&session->mock->pmu, session->passes), PMU_ERROR_BUSY);
    pmu_counter_release(&bank, &counters[0]);
    start_new(&counters[2], NULL, edge, 0);

    assert_int_equal(pmu_describe(&session->mock->pmu.caps, PMU_SLOT_FIXED + 2, &fixed), PMU_OK);
    assert_string_equal(fixed.name, "fixed 2");
    assert_true(fixed.width == 40 && fixed.rdpmc_index == 0x40000002);
    assert_false(fixed.capabilities & PMU_CAN_EDGE);
    assert_int_equal(pmu_describe(&session->mock->pmu.caps, 2, &fixed), PMU_ERROR_ARGUMENT);
    pmu_bank_close(&bank);
    assert_int_equal(mock_running(session->mock), 0);
}

static void counts_survive_stops_wraps_and_narrow_writes(void **state)
{
    struct session *session = open_bank(mock_intel(YONAH, 1, 2, 0));
    const uint64_t start = UINT64_C(0x7654321fedcba98);
    struct pmu_counter counter;

    start_new(&counter, NULL, session_add(session, PMU_CYCLES, PMU_RING_ALL), 0);
    assert_int_equal(pmu_counter_write(&bank, &counter, start), PMU_OK);
    for (uint64_t i = 1; i <= 5; i++) {
        mock_run(session->mock, UINT64_C(1) << 39);
        assert_int_equal(pmu_counter_read(&bank, &counter), start + (i << 39));
    }
    pmu_counter_stop(&bank, &counter);
    mock_run(session->mock, 1000);
    pmu_counter_start(&bank, &counter);
    mock_run(session->mock, 7);
    assert_int_equal(pmu_counter_read(&bank, &counter), start + (UINT64_C(5) << 39) + 7);
}

static void run_task(struct mock *mock, struct pmu_task *task, uint64_t events)
{
    assert_int_equal(pmu_task_switch_in(&bank, task), PMU_OK);
    assert_int_equal(mock->user_rdpmc, task->user_rdpmc);
    for (; events; events -= 100) {
        mock_run(mock, 100);
        if (mock->pending)
            assert_true(pmu_bank_interrupt(&bank) & PMU_COUNTER_SLOTS);
        mock->pending = false;
    }
    pmu_task_switch_out(&bank);
    assert_false(mock->user_rdpmc);
}

static void tasks_share_a_slot_and_keep_their_own_counts(void **state)
{
    for (int amd = 0; amd < 2; amd++) {
        struct session *session = open_bank(amd ? mock_amd(K8, 4, false) : mock_skylake());
        struct pmu_event *event = session_add(session, PMU_INSTRUCTIONS, PMU_RING_USER);
        struct pmu_task counting = {.user_rdpmc = true}, sampling = {0};
        struct pmu_counter count, samples, whole_cpu;

        start_new(&count, &counting, event, 0);
        start_new(&samples, &sampling, event, 1000);
        start_new(&whole_cpu, NULL, event, 0);
        assert_true(count.slot == samples.slot && count.slot != whole_cpu.slot);
        for (unsigned turn = 0; turn < 9; turn++) {
            run_task(session->mock, &counting, 300);
            run_task(session->mock, &sampling, 700);
        }
        assert_int_equal(pmu_counter_read(&bank, &count), 2700);
        assert_int_equal(samples.overflows, 6);
        assert_int_equal(pmu_counter_read(&bank, &samples), 700);
        assert_int_equal(pmu_counter_read(&bank, &whole_cpu), 9000);
        assert_int_equal(pmu_bank_interrupt(&bank), PMU_PMI_FOREIGN);
        assert_int_equal(bank.sampler.foreign, 1);
        assert_int_equal(session->mock->faults, 0);
    }
}

static void collect(void *text, const char *line)
{
    size_t length = strlen(text);
    snprintf((char *)text + length, 1024 - length, "%s", line);
}

static void a_stat_leaves_what_does_not_fit_not_counted(void **state)
{
    struct mock *mock = mock_intel(PENRYN, 2, 2, 3);
    struct pmu_stat stat;
    char text[1024] = "";

    assert_int_equal(pmu_stat_create(&stat, mock_ready(mock)), PMU_OK);
    assert_int_equal(pmu_stat_end(&stat), PMU_ERROR_ARGUMENT);
    assert_int_equal(pmu_stat_start(&stat), PMU_OK);
    mock_run(mock, 1234567);
    assert_int_equal(pmu_stat_end(&stat), PMU_OK);
    pmu_stat_print(&stat, collect, text);
    assert_string_equal(
        text, "         1,234,567  instructions\n"
              "         1,234,567  cycles\n"
              "         1,234,567  ref-cycles\n"
              "         1,234,567  cache-references\n"
              "         1,234,567  cache-misses\n"
              "     <not counted>  branches  # it does not fit beside the other events\n"
              "     <not counted>  branch-misses  # it does not fit beside the other events\n");
    assert_int_equal(mock_running(mock), 0);
}

static void work(void *mock)
{
    mock_run(mock, 500);
}

static void a_stat_with_a_callback_runs_every_pass(void **state)
{
    struct mock *mock = mock_intel(PENRYN, 2, 2, 3);
    struct pmu_stat stat;

    assert_int_equal(pmu_stat_run(&stat, mock_ready(mock), work, mock), PMU_OK);
    assert_int_equal(stat.pass_count, 2);
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
        assert_int_equal(stat.value[i], 500);
}

static void a_failed_stat_holds_nothing_and_prints_no_count(void **state)
{
    struct mock *mock = mock_skylake();
    struct pmu *pmu = mock_ready(mock);
    struct pmu_stat stat;
    char text[1024] = "";

    mock->slots &= ~8u; /* general 3 starts to fault */
    assert_int_equal(pmu_stat_create(&stat, pmu), PMU_ERROR_REJECTED);
    assert_int_equal(pmu_stat_start(&stat), PMU_ERROR_ARGUMENT);
    assert_int_equal(mock_running(mock) | mock->is.select[0] | mock->is.fixed_control, 0);
    pmu_stat_print(&stat, collect, text);
    assert_null(strpbrk(text, "0123456789"));
}

static void a_failed_end_leaves_no_earlier_value(void **state)
{
    struct mock *mock = mock_skylake();
    struct pmu_stat stat;

    assert_int_equal(pmu_stat_create(&stat, mock_ready(mock)), PMU_OK);
    assert_int_equal(pmu_stat_start(&stat), PMU_OK);
    work(mock);
    assert_int_equal(pmu_stat_end(&stat), PMU_OK);
    assert_int_equal(stat.value[PMU_INSTRUCTIONS], 500);
    assert_int_equal(pmu_stat_start(&stat), PMU_OK);
    mock->slots &= ~8u; /* general 3 starts to fault */
    assert_int_equal(pmu_stat_end(&stat), PMU_ERROR_REJECTED);
    assert_int_equal(stat.value[PMU_INSTRUCTIONS], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tsc_is_shared_and_read_only),
        cmocka_unit_test(allocation_follows_capabilities_and_use),
        cmocka_unit_test(counts_survive_stops_wraps_and_narrow_writes),
        cmocka_unit_test(tasks_share_a_slot_and_keep_their_own_counts),
        cmocka_unit_test(a_stat_leaves_what_does_not_fit_not_counted),
        cmocka_unit_test(a_stat_with_a_callback_runs_every_pass),
        cmocka_unit_test(a_failed_stat_holds_nothing_and_prints_no_count),
        cmocka_unit_test(a_failed_end_leaves_no_earlier_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
