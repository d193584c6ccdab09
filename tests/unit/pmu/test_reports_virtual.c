/* Failures that users of other tools have reported under hypervisors, each staged on the mock. */
#include "tests/unit/pmu/session.h"

#include <string.h>

static struct mock *guest(struct mock *mock)
{
    mock_hypervisor(mock);
    return mock;
}

static void assert_unusable(struct mock *mock, enum pmu_cause cause, const char *words)
{
    assert_int_equal(mock_probe(mock, 0), PMU_ERROR_UNUSABLE);
    assert_int_equal(mock->pmu.cause, cause);
    assert_non_null(strstr(pmu_cause_text(&mock->pmu), words));
    assert_int_equal(mock->pmu.caps.usable & PMU_COUNTER_SLOTS, 0);
}

/* github.com/microsoft/WSL/issues/7951 */
static void a_guest_does_not_claim_that_smm_is_left_out(void **state)
{
    assert_false(mock_ready(guest(mock_intel(ICE_LAKE, 5, 8, 4)))->frozen_in_smm);
}

/* github.com/rr-debugger/rr/issues/3510 */
static void counters_that_all_read_zero_are_not_believed(void **state)
{
    struct mock *mock = guest(mock_intel(ALDER_LAKE, 5, 6, 3));

    mock->dead = UINT32_MAX;
    assert_unusable(mock, PMU_CAUSE_NOT_COUNTING, "advertised but not counting");
}

/* github.com/rr-debugger/rr/issues/2327 */
static void counters_that_fail_alone_or_together_are_dropped(void **state)
{
    struct mock *mock = guest(mock_skylake());
    mock->dead = 2;
    struct session *session = session_on(mock);
    session_add_seven(session);
    assert_int_equal(session_counts_exactly(session), 2);
    assert_true(mock_found(mock, "dead counters, left out as they failed a test count: general 1"));

    mock->dead = 0;
    mock->starved = 2;
    session = session_on(mock);
    session_add_seven(session);
    assert_int_equal(session_counts_exactly(session), 2);
    assert_int_equal(mock->pmu.crowded, 2);
}

/* github.com/rr-debugger/rr/issues/1752 */
static void leaf_a_is_not_read_past_the_highest_leaf(void **state)
{
    struct mock *mock = guest(mock_intel(0x663, 2, 4, 3));

    mock_leaf(mock, 0, 0)->eax = 4;
    assert_unusable(mock, PMU_CAUSE_NOT_ENUMERATED, "-cpu host");
}

/* github.com/intel/pcm/issues/268 */
static void a_starved_fixed_counter_costs_a_general_one_and_a_pass(void **state)
{
    struct mock *mock = guest(mock_intel(SKYLAKE, 2, 4, 3));
    mock->starved = PMU_FIXED_BIT(1);
    struct session *session = session_on(mock);

    assert_int_equal(mock->pmu.caps.usable & PMU_COUNTER_SLOTS, 0x70007);
    assert_true(mock_found(mock, "not all count at once"));
    session_add_seven(session);
    assert_int_equal(session_counts_exactly(session), 2);
}

/* github.com/microsoft/openvmm/pull/3890 */
static void amd_counters_must_read_back(void **state)
{
    struct mock *mock = guest(mock_amd(ZEN1, 4, false));

    mock->fault = MOCK_WRITES_FAULT;
    assert_unusable(mock, PMU_CAUSE_WRITES_FAULT, "writes fault");
    mock->fault = MOCK_WRITES_IGNORED;
    assert_unusable(mock, PMU_CAUSE_WRITES_IGNORED, "CPUID cannot show on AMD");

    mock = guest(mock_amd(ZEN4, 6, true));
    mock->fault = MOCK_READS_FAULT;
    assert_unusable(mock, PMU_CAUSE_READS_FAULT, "enable_pmu");
}

/*
 * github.com/machyve/xhyve/issues/69. RDPMC would end this process as it ended that machine, and
 * the snapshot window is the path that could be tempted to use it.
 */
static void the_probe_never_executes_rdpmc(void **state)
{
    struct mock *mock = guest(mock_amd(K8, 4, false));

    mock_ready(mock);
    mock->fault = MOCK_WRITES_IGNORED;
    assert_unusable(mock, PMU_CAUSE_WRITES_IGNORED, "ignored");
}

/* github.com/projectceladon/vm_manager/pull/281 */
static void a_guest_gets_no_counters_on_the_strength_of_its_model(void **state)
{
    struct mock *mock = mock_intel(ALDER_LAKE, 5, 6, 3);

    mock->slots = 0xf00ff;
    mock_leaf(mock, 7, 0)->edx = 1 << 15;
    mock_leaf(mock, 0x1a, 0)->eax = 0x40000001;
    assert_int_equal(mock_ready(mock)->caps.usable & PMU_COUNTER_SLOTS, 0xf00ff);
    assert_int_equal(mock_probe(mock, PMU_CAUTIOUS), PMU_OK);
    assert_int_equal(mock->pmu.caps.usable & PMU_COUNTER_SLOTS, 0x7003f);
    assert_int_equal(mock_ready(guest(mock))->caps.counters, 0x7003f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guest_does_not_claim_that_smm_is_left_out),
        cmocka_unit_test(counters_that_all_read_zero_are_not_believed),
        cmocka_unit_test(counters_that_fail_alone_or_together_are_dropped),
        cmocka_unit_test(leaf_a_is_not_read_past_the_highest_leaf),
        cmocka_unit_test(a_starved_fixed_counter_costs_a_general_one_and_a_pass),
        cmocka_unit_test(amd_counters_must_read_back),
        cmocka_unit_test(the_probe_never_executes_rdpmc),
        cmocka_unit_test(a_guest_gets_no_counters_on_the_strength_of_its_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
