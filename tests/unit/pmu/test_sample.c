#include "pmu/internal/access.h"
#include "tests/unit/pmu/session.h"

static struct session *sampling(struct mock *mock, uint64_t select, uint64_t period)
{
    struct session *session = session_on(mock);

    session_add_raw(session, select);
    session_sample(session, &period);
    return session;
}

static uint64_t read_msr(void *mock, uint32_t msr)
{
    uint64_t value;
    assert_true(((struct mock *)mock)->ops.read_msr(mock, msr, &value));
    return value;
}

static void write_msr(void *mock, uint32_t msr, uint64_t value)
{
    assert_true(((struct mock *)mock)->ops.write_msr(mock, msr, value));
}

static void unmask_pmi(void *mock)
{
    ((struct mock *)mock)->ops.unmask_pmi(mock);
}

static const struct pmu_raw_access raw = {read_msr, write_msr, unmask_pmi};

static void overflow_with_skid_7(struct mock *mock, uint64_t period, bool first)
{
    mock_run(mock, first ? period + 7 : period);
    mock->trace[0] = '\0';
}

/* Serves one overflow by each form. `quick` is NULL where the shortcut must decline. */
static void assert_order(struct mock *mock, uint64_t period, const char *full, const char *quick)
{
    struct session *session = sampling(mock, 0xc0, period);
    unsigned slot = session->placements[0].slot;

    overflow_with_skid_7(mock, period, true);
    assert_int_equal(pmu_overflow(&session->sampler), PMU_SLOT_BIT(slot));
    assert_string_equal(mock->trace, full);
    overflow_with_skid_7(mock, period, false);
    assert_int_equal(pmu_overflow_inline(&session->sampler, &raw, mock), PMU_SLOT_BIT(slot));
    assert_string_equal(mock->trace, full);
    if (quick)
        overflow_with_skid_7(mock, period, false);
    assert_int_equal(pmu_overflow_quickly(&session->sampler, &raw, mock), quick != NULL);
    assert_string_equal(mock->trace, quick ? quick : full);

    assert_int_equal(mock->global ? mock->is.status : 0, 0);
    assert_int_equal(mock->is.counter[slot], (UINT64_C(1) << mock->width) - period + 7);
    assert_int_equal(mock_running(mock), session->sampler.armed);
    assert_int_equal(session->sampler.interrupts, quick ? 3 : 2);
}

static void each_core_gets_its_order_of_accesses(void **state)
{
    assert_order(mock_intel(YONAH, 1, 2, 0), 10000, "Urw", "Urw");
    assert_order(mock_intel(SANDY_BRIDGE, 3, 4, 3), 10000, "UCSArwC", "UCrwAC");
    assert_order(mock_skylake(), 10000, "CSArwCU", "CrwACU");
    assert_order(mock_skylake(), 100, "CSArwUC", "CrwAUC");
    assert_order(mock_lunar_lake(false), 10000, "CSArwUC", "CrwAUC");
    assert_order(mock_amd(K8, 4, false), 10000, "Urw", "Urw");
    assert_order(mock_amd(ZEN4, 6, true), 10000, "CSrwAUC", "CrwAUC");

    struct mock *zxc = mock_intel(0x10690, 2, 4, 3);
    mock_vendor(zxc, "CentaurHauls");
    zxc->wide_legacy_writes = true;
    assert_order(zxc, 10000, "USACrwC", NULL);
}

/* ZXC clears a status bit only while counters are enabled, and bit 63 of the control is reserved.
 */
static void zxc_enables_only_counters_to_acknowledge(void **state)
{
    struct mock *zxc = mock_intel(0x10690, 2, 4, 3);
    mock_vendor(zxc, "CentaurHauls");
    struct session *session = sampling(zxc, 0xc0, 10000);

    overflow_with_skid_7(zxc, 10000, true);
    zxc->is.status |= UINT64_C(1) << 63;
    pmu_acknowledge(session->sampler.pmu, session->sampler.armed);
    assert_string_equal(zxc->trace, "SCAC");
}

static void what_the_shortcut_declines_the_full_form_serves(void **state)
{
    struct session *session = sampling(mock_skylake(), 0xc4, 10000);

    assert_false(pmu_overflow_quickly(&session->sampler, &raw, session->mock));
    assert_int_equal(pmu_overflow(&session->sampler), PMU_PMI_FOREIGN);
    mock_run(session->mock, 35000);
    assert_false(pmu_overflow_quickly(&session->sampler, &raw, session->mock));
    assert_int_equal(pmu_overflow(&session->sampler), 1);
    pmu_sampler_stop(&session->sampler);
    assert_int_equal(session_counter(session, 0)->total, 35000);
    assert_false(pmu_overflow_quickly(&session->sampler, &raw, session->mock));
}

/* However late the interrupts are, each period ends in a sample or is reported as skipped. */
static void skid_does_not_make_the_rate_drift(void **state)
{
    static const uint64_t skids[] = {0, 30, 700, 990, 1000, 1010, 4500};

    for (size_t i = 0; i < 2 * sizeof skids / sizeof skids[0]; i++) {
        uint64_t skid = skids[i / 2];
        struct session *session =
            sampling(i % 2 ? mock_intel(PENRYN, 2, 2, 3) : mock_amd(K8, 4, false), 0xc2, 1000);
        session_run_sampled(session, 1000000, 10, skid);
        pmu_sampler_stop(&session->sampler);
        const struct pmu_sampled_counter *counter = session_counter(session, 0);
        assert_int_equal(counter->total, 1000000);
        /* At the stop there is the last skid, up to a period owed, and one short reload. */
        assert_in_range(counter->overflows + counter->skipped, 997 - skid / 1000, 1000);
        if (skid <= 700)
            assert_int_equal(counter->skipped, 0);
    }
}

static void several_counters_sample_and_a_counting_one_is_left_alone(void **state)
{
    for (int amd = 0; amd < 2; amd++) {
        struct session *session = session_on(amd ? mock_amd(ZEN2, 6, false) : mock_skylake());
        session_add(session, PMU_INSTRUCTIONS, PMU_RING_ALL);
        session_add(session, PMU_BRANCHES, PMU_RING_ALL);
        session_add(session, PMU_BRANCH_MISSES, PMU_RING_ALL);
        session_sample(session, (const uint64_t[]){1000, 0, 2500});
        session_run_sampled(session, 50100, 100, 0);
        pmu_sampler_stop(&session->sampler);
        assert_int_equal(session_counter(session, 0)->overflows, 50);
        assert_int_equal(session_counter(session, 1)->overflows, 0);
        assert_int_equal(session_counter(session, 2)->overflows, 20);
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(session_counter(session, i)->total, 50100);
        assert_int_equal(session->sampler.missed | mock_running(session->mock), 0);
    }
}

static uint64_t clamped(struct mock *mock, uint64_t select, uint64_t period)
{
    struct session *session = sampling(mock, select, period);

    assert_int_equal(mock->faults, 0);
    assert_int_equal(pmu_clamp_period(&mock->pmu.caps, session->events, period),
                     session_counter(session, 0)->period);
    return session_counter(session, 0)->period;
}

static void periods_are_clamped_for_each_cpu(void **state)
{
    assert_int_equal(clamped(mock_skylake(), 0xc4, 1), 2);
    assert_int_equal(clamped(mock_skylake(), 0xc4, UINT64_MAX), (UINT64_C(1) << 47) - 1);
    assert_int_equal(clamped(mock_intel(PENRYN, 2, 2, 3), 0xc4, UINT64_MAX), INT32_MAX);
    assert_int_equal(clamped(mock_intel(NEHALEM, 3, 4, 3), 0xc4, 5), 32);
    assert_int_equal(clamped(mock_intel(HASWELL_EP, 3, 4, 3), 0xc4, 5), 32);
    assert_int_equal(clamped(mock_intel(HASWELL_EP, 3, 4, 3), 0x1c0, 5), 128);
    assert_int_equal(clamped(mock_intel(BROADWELL_EP, 3, 4, 3), 0x1c0, 1000), 960);
}

static void broadwell_reloads_in_multiples_of_64_without_drift(void **state)
{
    struct session *session = sampling(mock_intel(BROADWELL_EP, 3, 4, 3), 0x1c0, 1024);

    for (unsigned i = 0; i < 100; i++) {
        while (!session->mock->pending)
            mock_run(session->mock, 1);
        session->mock->pending = false;
        mock_run(session->mock, 10);
        pmu_overflow(&session->sampler);
        assert_int_equal(session->mock->is.counter[1] % 64, 0);
    }
    pmu_sampler_stop(&session->sampler);
    assert_in_range(session_counter(session, 0)->total, 102400 - 64, 102400 + 64);
}

static void a_new_period_holds_from_the_next_reload(void **state)
{
    struct session *session = sampling(mock_skylake(), 0xc4, 1000);

    session_run_sampled(session, 1000, 100, 0);
    assert_int_equal(pmu_sampler_set_period(&session->sampler, 0, 5000), 5000);
    session_run_sampled(session, 11000, 100, 0);
    assert_int_equal(session_counter(session, 0)->overflows, 4);
}

static void stray_interrupts_are_told_from_late_ones(void **state)
{
    struct session *session = session_on(mock_amd(ZEN2, 6, false));

    session_add_raw(session, 0xc0);
    session_add_raw(session, 0x76);
    session_sample(session, (const uint64_t[]){1000, 1000});
    assert_int_equal(pmu_overflow(&session->sampler), PMU_PMI_FOREIGN);
    mock_run(session->mock, 1000);
    assert_int_equal(pmu_overflow(&session->sampler), 3);
    assert_int_equal(pmu_overflow(&session->sampler), PMU_PMI_LATE);
    assert_int_equal(pmu_overflow(&session->sampler), PMU_PMI_FOREIGN);
    assert_int_equal(mock_running(session->mock), 3);
}

static void a_status_bit_that_comes_back_is_no_sample(void **state)
{
    struct session *session = sampling(mock_skylake(), 0x0300, 10000);

    session->mock->is.status = UINT64_C(1) << 34 | UINT64_C(1) << 61 | UINT64_C(1) << 63;
    assert_int_equal(pmu_overflow(&session->sampler) & PMU_COUNTER_SLOTS, 0);
    assert_int_equal(session->mock->is.status, UINT64_C(1) << 61); /* the uncore's is not ours */
    assert_int_equal(mock_running(session->mock), PMU_FIXED_BIT(2));
}

static void a_pause_stops_the_counter_and_never_outlasts_a_stop(void **state)
{
    for (unsigned kind = 0; kind < 3; kind++) {
        struct mock *mock = kind ? mock_amd(kind == 1 ? ZEN2 : ZEN4, 6, kind == 2) : mock_skylake();
        struct session *session = sampling(mock, 0xc0, 1000);

        mock_run(mock, 100);
        pmu_sampler_pause(&session->sampler, &raw, mock);
        mock_run(mock, 5000);
        pmu_sampler_resume(&session->sampler, &raw, mock);
        mock_run(mock, 20);
        pmu_sampler_stop(&session->sampler);
        assert_int_equal(session_counter(session, 0)->total, 120);
        pmu_sampler_resume(&session->sampler, &raw, mock);
        assert_int_equal(mock_running(mock), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_gets_its_order_of_accesses),
        cmocka_unit_test(zxc_enables_only_counters_to_acknowledge),
        cmocka_unit_test(what_the_shortcut_declines_the_full_form_serves),
        cmocka_unit_test(skid_does_not_make_the_rate_drift),
        cmocka_unit_test(several_counters_sample_and_a_counting_one_is_left_alone),
        cmocka_unit_test(periods_are_clamped_for_each_cpu),
        cmocka_unit_test(broadwell_reloads_in_multiples_of_64_without_drift),
        cmocka_unit_test(a_new_period_holds_from_the_next_reload),
        cmocka_unit_test(stray_interrupts_are_told_from_late_ones),
        cmocka_unit_test(a_pause_stops_the_counter_and_never_outlasts_a_stop),
        cmocka_unit_test(a_status_bit_that_comes_back_is_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
