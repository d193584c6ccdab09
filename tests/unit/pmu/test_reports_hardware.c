/* Failures that users of other tools have reported on real counters, each staged on the mock. */
#include "tests/unit/pmu/session.h"

static const uint64_t period_1000[] = {1000, 1000};

/* github.com/theseus-os/Theseus/issues/374 */
static void an_nmi_touches_no_register_of_an_absent_pmu(void **state)
{
    static struct pmu_sampler sampler;
    struct mock *mock = mock_skylake();
    struct pmu_pass pass = {0};

    mock->fault = MOCK_READS_FAULT;
    assert_int_equal(pmu_overflow(&sampler), PMU_PMI_FOREIGN);
    assert_int_equal(mock_probe(mock, 0), PMU_ERROR_UNUSABLE);
    assert_int_equal(pmu_sampler_arm(&sampler, &mock->pmu, &pass, NULL, NULL), PMU_ERROR_UNUSABLE);
    assert_int_equal(pmu_overflow(&sampler), PMU_PMI_FOREIGN);
    assert_int_equal(mock->faults, 0);
}

/* github.com/snabbco/snabb/pull/672 */
static void global_control_is_written_whatever_it_held(void **state)
{
    for (uint64_t control = 0; control <= 0xf; control += 0xf) {
        struct mock *mock = mock_skylake();
        mock->is.control = control;
        struct session *session = session_on(mock);
        session_add_seven(session);
        assert_int_equal(session_counts_exactly(session), 1);
    }
}

/* github.com/coreos/bugs/issues/2108 */
static void firmware_counters_are_named_and_never_stopped(void **state)
{
    struct mock *mock = mock_intel(HASWELL_EP, 3, 4, 3);
    mock->is.fixed_control = 0x330;
    mock->is.control |= UINT64_C(6) << 32;
    struct session *session = session_on(mock);

    assert_true(mock_found(mock, "owned by firmware, left running and planned around: fixed 1, "
                                 "fixed 2"));
    session_add(session, PMU_INSTRUCTIONS, PMU_RING_ALL);
    session_add(session, PMU_CYCLES, PMU_RING_ALL);
    session_sample(session, period_1000);
    session_run_sampled(session, 5000, 100, 0);
    pmu_sampler_stop(&session->sampler);
    session_add_seven(session);
    session_counts_exactly(session);
    pmu_restore(&mock->pmu);
    assert_int_equal(mock->stopped & 0x60000, 0);
    assert_int_equal(mock_running(mock), 0x60000);
}

/* github.com/intel/pcm/issues/216 */
static void tsx_microcode_gives_up_general_3_or_keeps_it(void **state)
{
    struct mock *mock = mock_skylake();
    mock_leaf(mock, 7, 0)->edx = 1 << 13;
    struct session *session = session_on(mock); /* MSR 0x10f faults */

    session_add_seven(session);
    assert_int_equal(session_counts_exactly(session), 2);
    assert_false(mock->pmu.caps.usable & 8);

    *mock_msr(mock, 0x10f) = 0;
    assert_true(mock_ready(mock)->caps.usable & 8);
    assert_int_equal(*mock_msr(mock, 0x10f), 1);
    pmu_restore(&mock->pmu);

    mock_leaf(mock, 7, 0)->edx |= 1 << 11; /* RTM always aborts */
    assert_true(mock_ready(mock)->caps.usable & 8);
    assert_int_equal(*mock_msr(mock, 0x10f), 0);
}

/* github.com/intel/pcm/pull/97 */
static void many_counters_and_masks_with_holes_all_count(void **state)
{
    for (int p_core = 0; p_core < 2; p_core++) {
        struct session *session = session_on(mock_lunar_lake(p_core));
        for (unsigned n = 0; n < (p_core ? 10 : 8); n++)
            session_add_raw(session, 0xc4);
        for (unsigned n = 0; n < 8; n++)
            if ((p_core ? 0xf : 0x77) >> n & 1)
                session_add_raw(session, (n + 1) << 8);
        assert_int_equal(session_counts_exactly(session), 1);
        assert_int_equal(session->passes[0].slots, p_core ? 0xf03ff : 0x7700ff);
    }
}

/* github.com/RRZE-HPC/likwid/issues/59 */
static void broadwell_keeps_user_only_events_on_the_low_counters(void **state)
{
    struct session *session = session_on(mock_intel(BROADWELL_EP, 3, 8, 3));

    session_add(session, PMU_BRANCHES, PMU_RING_ALL);
    session_plan(session);
    assert_int_equal(session->placements[0].slot, 0);
    for (unsigned i = 0; i < 5; i++)
        session_add(session, PMU_BRANCHES, PMU_RING_USER);
    assert_int_equal(session_plan(session), 2);
    for (unsigned i = 1; i < 6; i++)
        assert_in_range(session->placements[i].slot, 0, 3);
}

/* github.com/RRZE-HPC/likwid/issues/147 */
static void an_impossible_delta_is_flagged(void **state)
{
    struct session *session = session_on(mock_amd(ZEN1, 6, false));

    assert_int_equal(session_add(session, PMU_INSTRUCTIONS, PMU_RING_ALL)->select, 0xc0);
    session_plan(session);
    assert_int_equal(session_count(session, 0, 1000).impossible, 0);
    assert_int_equal(session_count(session, 0, (UINT64_C(1) << 48) - 1000).impossible, 1);
}

/* github.com/rr-debugger/rr/issues/2034 */
static void zen_1_samples_one_at_a_time_and_notices_a_lost_interrupt(void **state)
{
    struct session *session = session_on(mock_amd(ZEN1, 6, false));
    const struct pmu_caps *caps = &session->mock->pmu.caps;

    assert_true(caps->quirks & PMU_QUIRK_OVERCOUNTS);
    pmu_event_for_sampling(caps, session_add(session, PMU_CYCLES, PMU_RING_ALL));
    pmu_event_for_sampling(caps, session_add(session, PMU_BRANCHES, PMU_RING_ALL));
    session_sample(session, period_1000);
    assert_int_equal(session->pass_count, 2);
    mock_run(session->mock, 2500);
    pmu_sampler_stop(&session->sampler);
    assert_int_equal(session->sampler.missed, 1);
    assert_int_equal(session_counter(session, 0)->total, 2500);
}

/* github.com/rr-debugger/rr/issues/2834 */
static void a_very_late_interrupt_is_ours_even_after_the_stop(void **state)
{
    struct session *session = session_on(mock_amd(ZEN2, 6, false));

    session_add(session, PMU_BRANCHES, PMU_RING_ALL);
    session_sample(session, period_1000);
    session_run_sampled(session, 100000, 100, 30000);
    pmu_sampler_stop(&session->sampler);
    assert_true(session->mock->pending);
    assert_int_equal(session_counter(session, 0)->total, 100000);
    assert_int_equal(pmu_overflow(&session->sampler), PMU_PMI_LATE);
    assert_int_equal(pmu_overflow(&session->sampler), PMU_PMI_FOREIGN);
    assert_int_equal(mock_running(session->mock), 0);
}

/* github.com/rr-debugger/rr/pull/3063 */
static void smis_are_counted_and_frozen_out(void **state)
{
    struct mock *mock = mock_intel(ICE_LAKE, 5, 8, 4);
    struct pmu_noise noise;

    *mock_msr(mock, 0x34) = 41;
    assert_true(mock_ready(mock)->frozen_in_smm);
    assert_int_equal(*mock_msr(mock, 0x1d9), 1 << 14);
    pmu_read_noise(&mock->pmu, &noise);
    assert_true(noise.has_smi_count && !noise.has_aperf_mperf);
    assert_int_equal(noise.smi_count, 41);
}

/* github.com/icl-utk-edu/papi/issues/620 */
static void zen_says_that_its_cache_events_are_l2(void **state)
{
    struct session *session = session_on(mock_amd(ZEN5, 6, true));

    for (unsigned generic = PMU_CACHE_REFERENCES; generic <= PMU_CACHE_MISSES; generic++) {
        const struct pmu_event *event = session_add(session, generic, PMU_RING_ALL);
        assert_int_equal(event->status, PMU_SUBSTITUTE);
        assert_memory_equal(event->note, "L2 ", 3);
    }
}

/* github.com/CTSRD-CHERI/cheribsd/pull/1230 */
static void a_reload_count_read_just_after_overflow_is_small(void **state)
{
    struct session *session = session_on(mock_amd(ZEN2, 6, false));
    struct pmu_event *event = session_add(session, PMU_CYCLES, PMU_RING_ALL);
    static struct pmu_bank bank;
    struct pmu_counter counter;

    pmu_bank_open(&bank, &session->mock->pmu);
    assert_int_equal(pmu_counter_allocate(&bank, &counter, NULL, event, 1000), PMU_OK);
    pmu_counter_start(&bank, &counter);
    mock_run(session->mock, 400);
    assert_int_equal(pmu_counter_read(&bank, &counter), 600);
    mock_run(session->mock, 603);
    assert_int_equal(pmu_counter_read(&bank, &counter), 997);
    mock_run(session->mock, 5000);
    pmu_counter_stop(&bank, &counter);
    assert_int_equal(pmu_counter_read(&bank, &counter), 997);
    assert_int_equal(counter.skipped, 6);
}

/* github.com/kvm-unit-tests/kvm-unit-tests/commit/c595c36114e1b1e23a63651b08aa2a12f1b8bcd2 */
static void every_interrupt_unmasks_the_next(void **state)
{
    static const uint32_t cpus[][4] = {{YONAH, 1, 2, 0}, {PENRYN, 2, 2, 3}, {SKYLAKE, 4, 4, 3}};

    for (size_t i = 0; i < 3; i++) {
        struct session *session =
            session_on(mock_intel(cpus[i][0], cpus[i][1], cpus[i][2], cpus[i][3]));
        session_add(session, PMU_BRANCHES, PMU_RING_ALL);
        session_sample(session, (const uint64_t[]){10000});
        session_run_sampled(session, 100000, 100, 0);
        assert_int_equal(session->sampler.interrupts, 10);
    }
}

/* github.com/kvm-unit-tests/kvm-unit-tests/commit/38b5b42631c22610ca48adae92951e5c47037dd2 */
static void zero_cache_misses_is_a_count(void **state)
{
    struct session *session = session_on(mock_intel(SAPPHIRE_RAPIDS, 5, 8, 4));

    session_add(session, PMU_CACHE_MISSES, PMU_RING_ALL);
    session_plan(session);
    struct pmu_counts counts = session_count(session, 0, 0);
    assert_int_equal(session->placements[0].status, PMU_COUNTED);
    assert_int_equal(counts.value[0] | counts.impossible, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_nmi_touches_no_register_of_an_absent_pmu),
        cmocka_unit_test(global_control_is_written_whatever_it_held),
        cmocka_unit_test(firmware_counters_are_named_and_never_stopped),
        cmocka_unit_test(tsx_microcode_gives_up_general_3_or_keeps_it),
        cmocka_unit_test(many_counters_and_masks_with_holes_all_count),
        cmocka_unit_test(broadwell_keeps_user_only_events_on_the_low_counters),
        cmocka_unit_test(an_impossible_delta_is_flagged),
        cmocka_unit_test(zen_1_samples_one_at_a_time_and_notices_a_lost_interrupt),
        cmocka_unit_test(a_very_late_interrupt_is_ours_even_after_the_stop),
        cmocka_unit_test(smis_are_counted_and_frozen_out),
        cmocka_unit_test(zen_says_that_its_cache_events_are_l2),
        cmocka_unit_test(a_reload_count_read_just_after_overflow_is_small),
        cmocka_unit_test(every_interrupt_unmasks_the_next),
        cmocka_unit_test(zero_cache_misses_is_a_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
