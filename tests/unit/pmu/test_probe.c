#include "tests/unit/pmu/session.h"

#include <string.h>

static void restore_puts_back_what_was_found(void **state)
{
    struct mock *mock = mock_skylake();

    mock->is.select[1] = 0x43003c;
    mock->is.select[2] = 0x0300c4;
    mock->is.counter[2] = 0x123456789a;
    mock->is.fixed_control = 0x330;
    mock->is.control |= UINT64_C(6) << 32;
    *mock_msr(mock, 0x1a6) = 0x10001;
    struct mock_registers found = mock->is;

    assert_int_equal(mock_probe(mock, PMU_TAKE_FIRMWARE_COUNTERS), PMU_OK);
    assert_int_equal(mock->pmu.caps.usable & PMU_COUNTER_SLOTS, 0x7000f);
    assert_true(mock_found(mock, "taken from firmware, which was using them: general 1, fixed 1"));
    assert_int_equal(mock_running(mock), 0);
    *mock_msr(mock, 0x1a6) = 0;
    pmu_restore(&mock->pmu);

    assert_memory_equal(mock->is.select, found.select, sizeof found.select);
    assert_int_equal(mock->is.counter[2], 0x123456789a);
    assert_int_equal(mock->is.fixed_control, found.fixed_control);
    assert_int_equal(mock->is.control, found.control);
    assert_int_equal(*mock_msr(mock, 0x1a6), 0x10001);
    assert_int_equal(*mock_msr(mock, 0x1d9), 0);
}

static void firmware_with_every_counter_is_left_alone(void **state)
{
    struct mock *mock = mock_amd(K8, 4, false);

    for (unsigned i = 0; i < 4; i++)
        mock->is.select[i] = 0x430076;
    assert_int_equal(mock_probe(mock, 0), PMU_ERROR_UNUSABLE);
    assert_int_equal(mock->pmu.cause, PMU_CAUSE_FIRMWARE);
    assert_int_equal(mock->stopped, 0);
}

static void a_limit_on_cpuid_is_lifted_unless_cautious(void **state)
{
    struct mock *mock = mock_skylake();

    mock_leaf(mock, 0, 0)->eax = 2;
    *mock_msr(mock, 0x1a0) = 1 << 22 | 1;
    assert_int_equal(mock_probe(mock, PMU_CAUTIOUS), PMU_ERROR_UNUSABLE);
    assert_non_null(strstr(pmu_cause_text(&mock->pmu), "Limit CPUID"));
    assert_int_equal(mock_probe(mock, 0), PMU_OK);
    assert_int_equal(*mock_msr(mock, 0x1a0), 1);
    pmu_restore(&mock->pmu);
    assert_int_equal(*mock_msr(mock, 0x1a0), 1 << 22 | 1);
}

static void lfence_is_made_to_wait_on_amd(void **state)
{
    struct mock *mock = mock_amd(ZEN2, 6, false);

    *mock_msr(mock, 0xc0011029) = 0x100;
    assert_int_equal(mock_probe(mock, PMU_CAUTIOUS), PMU_OK);
    assert_int_equal(*mock_msr(mock, 0xc0011029), 0x100);
    assert_true(mock_found(mock, "LFENCE"));
    mock_ready(mock);
    assert_int_equal(*mock_msr(mock, 0xc0011029), 0x102);
}

static void spec_lock_map_is_turned_off_on_metal_and_reported_in_a_guest(void **state)
{
    struct mock *mock = mock_amd(ZEN4, 6, true);

    *mock_msr(mock, 0xc0011020) = 0x80;
    mock_ready(mock);
    assert_false(mock_found(mock, "SpecLockMap"));

    mock->speculates_locks = true;
    assert_false(mock_ready(mock)->caps.quirks & PMU_QUIRK_OVERCOUNTS);
    assert_int_equal(*mock_msr(mock, 0xc0011020), UINT64_C(1) << 54 | 0x80);
    pmu_restore(&mock->pmu);
    assert_int_equal(*mock_msr(mock, 0xc0011020), 0x80);

    mock_hypervisor(mock);
    assert_true(mock_ready(mock)->caps.quirks & PMU_QUIRK_OVERCOUNTS);
    assert_true(mock_found(mock, "SpecLockMap is on") && *mock_msr(mock, 0xc0011020) == 0x80);
}

static void a_guests_smi_count_is_not_believed(void **state)
{
    struct mock *mock = mock_skylake();

    *mock_msr(mock, 0x34) = 0;
    assert_true(mock_ready(mock)->caps.features & PMU_HAS_SMI_COUNT);
    mock_hypervisor(mock);
    assert_false(mock_ready(mock)->caps.features & PMU_HAS_SMI_COUNT);
}

static void registers_that_are_only_advertised_are_done_without(void **state)
{
    struct mock *mock = mock_amd(ZEN4, 6, true);
    mock->global = false;
    struct session *session = session_on(mock);
    session_add_seven(session);
    assert_int_equal(session_counts_exactly(session), 2);
    assert_true(mock_found(mock, "global control"));

    mock = mock_lunar_lake(true);
    mock->v6 = false;
    assert_int_equal(mock_ready(mock)->caps.usable & PMU_COUNTER_SLOTS, 0xf03ff);

    mock = mock_amd(ZEN2, 6, false);
    mock->interleaved = false;
    assert_int_equal(mock_ready(mock)->caps.usable & PMU_COUNTER_SLOTS, 0xf);

    mock = mock_amd(ZEN2, 6, false);
    mock_leaf(mock, 6, 0)->ecx = 1;
    assert_int_equal(mock_ready(mock)->caps.usable & PMU_CLOCK_SLOTS, PMU_SLOT_BIT(PMU_SLOT_TSC));
    *mock_msr(mock, 0xe7) = 0;
    assert_int_equal(mock_ready(mock)->caps.usable & PMU_CLOCK_SLOTS, PMU_CLOCK_SLOTS);
}

static void a_count_that_is_far_out_is_not_believed(void **state)
{
    struct mock *mock = mock_skylake();

    mock->slots = 0xf;
    mock->ambient = 100;
    assert_int_equal(pmu_probe(&mock->pmu, &mock->ops, 0), PMU_ERROR_UNUSABLE);
    assert_int_equal(mock->pmu.cause, PMU_CAUSE_MISCOUNTING);
}

static void an_older_table_of_operations_still_counts(void **state)
{
    struct mock *mock = mock_skylake();
    const uint64_t period = 1000;

    mock->ops.size = offsetof(struct pmu_ops, unmask_pmi);
    struct session *session = session_on(mock);
    session_add(session, PMU_CYCLES, PMU_RING_ALL);
    session_counts_exactly(session);
    assert_int_equal(
        pmu_sampler_arm(&session->sampler, &mock->pmu, session->passes, session->events, &period),
        PMU_ERROR_UNSUPPORTED);
    mock->ops.size = sizeof(size_t);
    assert_int_equal(mock_probe(mock, 0), PMU_ERROR_ARGUMENT);
}

static void a_rejected_filter_leaves_everything_stopped(void **state)
{
    struct mock *mock = mock_skylake();
    *mock_msr(mock, 0x1a6) = 0;
    struct session *session = session_on(mock);

    session_add_raw(session, 0x01b7)->extra_value = UINT64_C(1) << 63;
    session_plan(session);
    assert_int_equal(pmu_program(&mock->pmu, session->passes), PMU_ERROR_REJECTED);
    assert_int_equal(mock->pmu.rejected_msr, 0x1a6);
    assert_int_equal(mock_running(mock), 0);
}

static void a_frozen_pmu_is_thawed(void **state)
{
    struct mock *mock = mock_skylake();

    mock->is.status = UINT64_C(1) << 59 | 2;
    *mock_msr(mock, 0x1d9) = 1 << 12;
    mock_ready(mock);
    assert_int_equal(mock->is.status, 0);
    assert_int_equal(*mock_msr(mock, 0x1d9) & 1 << 12, 0);
}

static void a_count_past_the_width_is_flagged(void **state)
{
    struct session *session = session_on(mock_intel(PENRYN, 2, 2, 3));
    struct pmu_window window = {.after.tsc = UINT64_C(1) << 40};
    struct pmu_counts counts;

    session_add(session, PMU_BRANCHES, PMU_RING_ALL);
    session_plan(session);
    pmu_program(&session->mock->pmu, session->passes);
    session->mock->is.control = 1;
    mock_run(session->mock, (UINT64_C(1) << 40) + 5);
    pmu_read(&session->mock->pmu, session->passes, &window, &counts);
    assert_int_equal(counts.value[0], 5);
    assert_int_equal(counts.wrapped, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restore_puts_back_what_was_found),
        cmocka_unit_test(firmware_with_every_counter_is_left_alone),
        cmocka_unit_test(a_limit_on_cpuid_is_lifted_unless_cautious),
        cmocka_unit_test(lfence_is_made_to_wait_on_amd),
        cmocka_unit_test(spec_lock_map_is_turned_off_on_metal_and_reported_in_a_guest),
        cmocka_unit_test(a_guests_smi_count_is_not_believed),
        cmocka_unit_test(registers_that_are_only_advertised_are_done_without),
        cmocka_unit_test(a_count_that_is_far_out_is_not_believed),
        cmocka_unit_test(an_older_table_of_operations_still_counts),
        cmocka_unit_test(a_rejected_filter_leaves_everything_stopped),
        cmocka_unit_test(a_frozen_pmu_is_thawed),
        cmocka_unit_test(a_count_past_the_width_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
