/* Raw codes that must be in the CPU's tables. The codes are from AMD's and Intel's lists. */
#define _POSIX_C_SOURCE 200809L
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "cpus.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static struct pmu_event event;

static bool accepts(struct pmu_caps caps, uint64_t select)
{
    bool accepted = pmu_event_raw_strict(&caps, &pmu_vendor_tables, select, PMU_RING_USER, &event);

    assert_int_equal(accepted, event.status != PMU_NOT_SUPPORTED);
    assert_int_equal(accepted, event.slots != 0);
    return accepted;
}

static void a_refusal_says_whether_the_code_or_the_mask_is_at_fault(void **state)
{
    assert_false(accepts(CAPS(K7_CPU), 0x0020)); /* K8's segment register loads */
    assert_non_null(strstr(event.note, "no event with that code"));
    assert_true(accepts(CAPS(K8_CPU), 0x7f20));
    assert_false(accepts(CAPS(K8_CPU), 0x8020));
    assert_non_null(strstr(event.note, "unit mask"));
    assert_false(accepts(CAPS(K7_CPU), 0x0140)); /* Data cache accesses have no mask. */
}

static void masks_join_but_do_not_split(void **state)
{
    assert_true(accepts(CAPS(SKYLAKE_CPU), 0x03d1));  /* mem_load_retired.l1_hit and .l2_hit */
    assert_false(accepts(CAPS(SKYLAKE_CPU), 0x00d1)); /* neither */
    assert_true(accepts(CAPS(SKYLAKE_CPU), 0x81d0));  /* mem_inst_retired.all_loads */
    assert_false(accepts(CAPS(SKYLAKE_CPU), 0x80d0));
}

static void high_event_bits_belong_to_the_code_and_modifiers_to_neither(void **state)
{
    assert_true(accepts(CAPS(ZEN4_CPU), 0x100001f8e)); /* ic_tag_hit_miss.all */
    assert_false(accepts(CAPS(ZEN4_CPU), 0x700001f8e));
    assert_true(accepts(CAPS(K7_CPU), 0x02c700c1));
    assert_true(event.select == 0x028400c1 && event.rings == PMU_RING_USER);
}

static void bits_that_change_whose_events_are_counted_are_refused(void **state)
{
    assert_false(accepts(CAPS(SKYLAKE_CPU), 0x00c0 | 1 << 19)); /* PinControl */
    assert_false(accepts(CAPS(SKYLAKE_CPU), 0x00c0 | 1 << 21)); /* AnyThread */
    assert_false(accepts(CAPS(SKYLAKE_CPU), 0x01d1 | 1 << 21));
    assert_false(accepts(CAPS(ZEN4_CPU), 0x00c0 | UINT64_C(1) << 40)); /* GuestOnly */
    assert_false(accepts(CAPS(ZEN4_CPU), 0x00c0 | UINT64_C(1) << 41)); /* HostOnly */
    assert_non_null(strstr(event.note, "a bit besides"));
}

static void without_a_table_only_generic_codes_pass(void **state)
{
    struct pmu_caps caps = CAPS(SKYLAKE_CPU);

    assert_true(pmu_event_raw_strict(&caps, NULL, 0x010400c4, PMU_RING_ALL, &event));
    assert_false(pmu_event_raw_strict(&caps, NULL, 0x81d0, PMU_RING_ALL, &event));
}

static void every_mask_that_freebsd_allows_passes(void **state)
{
    const char *data = getenv("BAREPERF_TEST_DATA");
    char line[512], core;
    unsigned code, allowed, events = 0;

    if (!data)
        skip();
    snprintf(line, sizeof line, "%s/amd-k7-k8-events.tsv", data);
    FILE *table = fopen(line, "r");
    assert_non_null(table);
    while (fgets(line, sizeof line, table)) {
        if (sscanf(line, "k%c-%*s %x %x", &core, &code, &allowed) != 3)
            continue;
        struct pmu_caps caps = core == '7' ? CAPS(K7_CPU) : CAPS(K8_CPU);
        for (unsigned umask = 0; umask <= 0xff; umask++)
            if (core == '7' || !(umask & ~allowed)) /* Later K8s have more bits than it knew. */
                assert_int_equal(accepts(caps, umask << 8 | code), !(umask & ~allowed));
        events++;
    }
    fclose(table);
    assert_true(events > 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_says_whether_the_code_or_the_mask_is_at_fault),
        cmocka_unit_test(masks_join_but_do_not_split),
        cmocka_unit_test(high_event_bits_belong_to_the_code_and_modifiers_to_neither),
        cmocka_unit_test(bits_that_change_whose_events_are_counted_are_refused),
        cmocka_unit_test(without_a_table_only_generic_codes_pass),
        cmocka_unit_test(every_mask_that_freebsd_allows_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
