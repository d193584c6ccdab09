/* Encodings and constraints of particular CPUs, through to the registers of a pass. */
#include "tests/unit/pmu/session.h"

#include <string.h>

static void the_seven_events_take_the_passes_that_they_must(void **state)
{
    static const struct {
        uint32_t signature;
        unsigned version, general, fixed, passes;
    } cpus[] = {
        {YONAH, 1, 2, 0, 3}, {PENRYN, 2, 2, 3, 2},    {NEHALEM, 3, 4, 3, 1}, {SKYLAKE, 4, 4, 3, 1},
        {K8, 0, 4, 0, 2},    {BULLDOZER, 0, 6, 0, 1}, {ZEN2, 0, 6, 0, 1},    {ZEN4, 2, 6, 0, 2},
    };

    for (size_t i = 0; i < sizeof cpus / sizeof cpus[0]; i++) {
        bool amd = (cpus[i].signature & 0xf00) == 0xf00;
        struct session *session = session_on(
            amd ? mock_amd(cpus[i].signature, cpus[i].general, cpus[i].version)
                : mock_intel(cpus[i].signature, cpus[i].version, cpus[i].general, cpus[i].fixed));
        session_add_seven(session);
        assert_int_equal(session_counts_exactly(session), cpus[i].passes);
    }
}

static void family_15h_follows_its_table(void **state)
{
    static const uint64_t rules[][2] = {
        {0x0100, 0x38}, {0x1100, 0x08}, {0x0104, 0x38}, {0x0304, 0x08},      {0x002e, 0x09},
        {0x0131, 0x07}, {0x0331, 0},    {0x0040, 0x3f}, {0x0076, 0x07},      {0x00c0, 0x3f},
        {0x00d0, 0x07}, {0x00db, 0x3f}, {0x00e0, 0},    {0x1000000c0, 0x38}, {0x100000087, 0x01},
    };
    struct session *session = session_on(mock_amd(BULLDOZER, 6, false));

    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        const struct pmu_event *event = session_add_raw(session, rules[i][0]);
        assert_int_equal(event->slots, rules[i][1]);
        assert_int_equal(event->status, rules[i][1] ? PMU_COUNTED : PMU_NOT_SUPPORTED);
    }
}

static void zen_merges_a_pair_for_floating_point_operations(void **state)
{
    struct session *session = session_on(mock_amd(ZEN4, 6, true));

    session_add(session, PMU_CYCLES, PMU_RING_ALL);
    session_add_raw(session, 0xff03);
    session_sample(session, (const uint64_t[]){0, 1000});
    assert_int_equal(session->mock->is.select[0], 0x53ff03);
    assert_int_equal(session->mock->is.select[1], 0xf004000ff);
    assert_int_equal(session->mock->is.counter[1], 0xffff);
    assert_int_equal(mock_running(session->mock), 7);
}

static void rings_are_in_opposite_orders_in_the_two_registers(void **state)
{
    struct session *session = session_on(mock_skylake());

    session_add(session, PMU_INSTRUCTIONS, PMU_RING_USER);
    session_add(session, PMU_CYCLES, PMU_RING_KERNEL);
    session_add(session, PMU_BRANCHES, PMU_RING_USER);
    session_add(session, PMU_BRANCH_MISSES, PMU_RING_KERNEL);
    session_add_raw(session, 0x200300);
    session_plan(session);
    assert_int_equal(session->passes[0].fixed_control, 0x712);
    assert_int_equal(session->passes[0].select[0], 0x4100c4);
    assert_int_equal(session->passes[0].select[1], 0x4200c5);
}

static void raw_codes_are_taken_as_given_if_the_cpu_has_the_bits(void **state)
{
    struct session *session = session_on(mock_skylake());

    assert_int_equal(session_add_raw(session, 0x5111c4)->select, 0x11c4);
    assert_int_equal(session_add_raw(session, 0x5300c4)->generic, PMU_BRANCHES);
    assert_int_equal(session_add_raw(session, 0x0300)->slots, PMU_FIXED_BIT(2));
    assert_int_equal(session_add_raw(session, 0x013c)->slots, 0xf);
    assert_int_equal(session_add_raw(session, 0x010000c0)->slots, 0xf);
    assert_int_equal(session_add_raw(session, 0x0400)->status, PMU_NOT_SUPPORTED);
    assert_int_equal(session_add_raw(session, 0x1000000c4)->status, PMU_NOT_SUPPORTED);
    assert_int_equal(session_add_raw(session, 0x01b7)->status, PMU_NOT_SUPPORTED); /* no 0x1a6 */
}

static void off_core_events_share_and_swap_their_two_registers(void **state)
{
    static const uint64_t values[] = {0x10001, 0x10002, 0x10001};
    struct mock *mock = mock_skylake();
    *mock_msr(mock, 0x1a6) = 0;
    *mock_msr(mock, 0x1a7) = 0;
    struct session *session = session_on(mock);

    for (size_t i = 0; i < 3; i++)
        session_add_raw(session, 0x01b7)->extra_value = values[i];
    assert_int_equal(session_counts_exactly(session), 1);
    assert_int_equal(session->passes[0].select[session->placements[1].slot], 0x4301bb);
    assert_int_equal(*mock_msr(mock, 0x1a6), 0x10001);
    assert_int_equal(*mock_msr(mock, 0x1a7), 0x10002);
    session_add_raw(session, 0x01bb)->extra_value = 0x10004;
    assert_int_equal(session_plan(session), 2);
}

static void events_that_leaf_a_rules_out_are_replaced_or_refused(void **state)
{
    struct mock *mock = mock_intel(NEHALEM, 3, 4, 3);
    mock_leaf(mock, 0xa, 0)->ebx = 0x46;
    struct session *session = session_on(mock);

    assert_int_equal(session_add(session, PMU_INSTRUCTIONS, 0)->slots, PMU_FIXED_BIT(0));
    assert_int_equal(session_add(session, PMU_REF_CYCLES, 0)->status, PMU_COUNTED);
    assert_int_equal(session_add(session, PMU_BUS_CYCLES, 0)->status, PMU_NOT_SUPPORTED);
    assert_int_equal(session_add(session, PMU_STALLED_FRONTEND, 0)->select, 0x180010e);
    const struct pmu_event *misses = session_add(session, PMU_BRANCH_MISSES, 0);
    assert_true(misses->select == 0x7f89 && misses->status == PMU_SUBSTITUTE);
}

static void zhaoxin_has_its_own_codes(void **state)
{
    static const uint64_t codes[] = {0xc0, 0x82, 0, 0x0515, 0x051a, 0x0700, 0x0709};
    struct mock *mock = mock_intel(0x107b5, 2, 4, 3);
    mock_vendor(mock, "  Shanghai  ");
    mock->wide_legacy_writes = true;
    struct session *session = session_on(mock);

    session_add_seven(session);
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
        assert_int_equal(session->events[i].select, codes[i]);
    assert_int_equal(session_counts_exactly(session), 1);
}

static void a_group_that_cannot_fit_is_not_counted_at_all(void **state)
{
    struct session *session = session_on(mock_intel(PENRYN, 2, 2, 3));

    session_add_seven(session);
    for (size_t i = 3; i < 6; i++)
        session->events[i].group = 1;
    assert_int_equal(session_plan(session), 1);
    for (size_t i = 0; i < 7; i++)
        assert_int_equal(session->placements[i].status,
                         i >= 3 && i < 6 ? PMU_NOT_COUNTED : PMU_COUNTED);
    assert_non_null(strstr(session->placements[3].note, "split it"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seven_events_take_the_passes_that_they_must),
        cmocka_unit_test(family_15h_follows_its_table),
        cmocka_unit_test(zen_merges_a_pair_for_floating_point_operations),
        cmocka_unit_test(rings_are_in_opposite_orders_in_the_two_registers),
        cmocka_unit_test(raw_codes_are_taken_as_given_if_the_cpu_has_the_bits),
        cmocka_unit_test(off_core_events_share_and_swap_their_two_registers),
        cmocka_unit_test(events_that_leaf_a_rules_out_are_replaced_or_refused),
        cmocka_unit_test(zhaoxin_has_its_own_codes),
        cmocka_unit_test(a_group_that_cannot_fit_is_not_counted_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
