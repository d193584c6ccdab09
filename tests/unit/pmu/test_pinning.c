/* Which pinned counters of a task are accepted. */
#include "tests/unit/pmu/two_cpus.h"

static enum pmu_result pin(struct pmu_counter *counter, struct pmu_task *task, uint32_t slots)
{
    struct pmu_event *event = generic_event(PMU_BRANCHES, PMU_RING_ALL);

    pmu_event_restrict(event, slots);
    return pmu_counter_allocate(&banks[0], counter, task, event, 0);
}

/* Hall's theorem: they fit unless some set of them has fewer slots than members. */
static bool fit(const uint32_t *choices, unsigned count)
{
    for (unsigned set = 1; set < 1u << count; set++) {
        uint32_t slots = 0;
        for (unsigned i = 0; i < count; i++)
            slots |= set >> i & 1 ? choices[i] : 0;
        if (__builtin_popcount(slots) < __builtin_popcount(set))
            return false;
    }
    return true;
}

static void any_four_are_accepted_exactly_if_they_fit(void **state)
{
    open_two_cpus(mock_amd(K8, 4, false));
    for (unsigned nibbles = 0; nibbles <= 0xffff; nibbles++) {
        struct pmu_counter counters[4];
        struct pmu_task task = {0};
        uint32_t choices[4];

        for (unsigned i = 0; i < 4; i++) {
            choices[i] = nibbles >> 4 * i & 0xf;
            bool accepted = pin(&counters[i], &task, choices[i]) == PMU_OK;
            assert_int_equal(accepted, fit(choices, i + 1));
            if (!accepted)
                break;
        }
        assert_int_equal(pmu_task_exit(&banks[0], &task), PMU_OK);
    }
    for (unsigned slot = 0; slot < 4; slot++)
        assert_int_equal(banks[0].task_counters[slot], 0);
}

/* Its cycles and both cache events count only on the first three of its six counters. */
static void bulldozer_pins_instructions_beside_three_events_with_less_choice(void **state)
{
    struct pmu_task_stat stat;
    struct pmu_task task = {0};

    open_two_cpus(mock_amd(BULLDOZER, 6, false));
    assert_int_equal(pmu_task_stat_start(&banks[0], &stat, &task, PMU_RING_USER, 0x1b), PMU_OK);
    run_task_on(1, &task, 100);
    assert_int_equal(pmu_task_stat_end(&banks[0], &stat), PMU_OK);
    for (unsigned i = 0; i < PMU_DEFAULT_EVENTS; i++)
        assert_true(stat.value[i].status == PMU_VALUE_EXACT && stat.value[i].count == 100);
}

static void a_counter_does_not_move_while_it_counts_or_its_index_is_known(void **state)
{
    for (int user_rdpmc = 0; user_rdpmc < 2; user_rdpmc++) {
        struct pmu_task task = {.user_rdpmc = user_rdpmc};
        struct pmu_counter wide, narrow;

        open_two_cpus(mock_amd(K8, 4, false));
        start_counter(0, &wide, &task, PMU_CYCLES, 0);
        if (!user_rdpmc)
            assert_int_equal(pmu_task_switch_in(&banks[0], &task), PMU_OK);
        assert_int_equal(pin(&narrow, &task, 0x1), PMU_ERROR_BUSY);
        assert_int_equal(wide.slot, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_four_are_accepted_exactly_if_they_fit),
        cmocka_unit_test(bulldozer_pins_instructions_beside_three_events_with_less_choice),
        cmocka_unit_test(a_counter_does_not_move_while_it_counts_or_its_index_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
