#include "tests/unit/pmu/mock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct pmu_caps identify(struct mock *mock)
{
    struct pmu_caps caps;
    pmu_identify(&mock->ops, &caps);
    return caps;
}

struct row {
    char name[64], vendor[16], unavailable[64];
    unsigned family, model, version, general, general_width, fixed, fixed_width, fixed_mask;
};

/* Where the table follows Linux and its notes allow what CPUID and Intel's manual say. */
static void follow_cpuid(struct row *row)
{
    static const struct {
        const char *name;
        unsigned version, general, width, fixed;
    } rows[] = {
        {"via-nano", 2, 2, 40, 3},
        {"zhaoxin-kx7000", 2, 4, 48, 3},
        {"vm-hyperv-rocket-lake", 5, 8, 48, 4},
    };

    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        if (strcmp(row->name, rows[i].name) != 0)
            continue;
        row->version = rows[i].version;
        row->general = rows[i].general;
        row->general_width = row->fixed_width = rows[i].width;
        row->fixed = rows[i].fixed;
        row->fixed_mask = (1u << row->fixed) - 1;
    }
}

static void check_row(const struct row *row)
{
    static const char *const architectural[] = {"cycles",           "instructions", "ref-cycles",
                                                "cache-references", "cache-misses", "branches",
                                                "branch-misses"};
    struct pmu_caps caps = identify(mock_from_dump(row->name));
    char expected[256], decoded[256], unavailable[128] = "";
    const char *format = "%s %s %x %x v%u %u x %u, %u x %u (%x)";

    snprintf(expected, sizeof expected, format, row->name, row->vendor, row->family, row->model,
             row->version, row->general, row->general_width, row->fixed, row->fixed_width,
             row->fixed_mask);
    snprintf(decoded, sizeof decoded, format, row->name, caps.vendor_id, caps.family, caps.model,
             caps.version, pmu_slot_count(caps.counters & PMU_GENERAL_SLOTS), caps.general_width,
             pmu_slot_count(caps.counters & PMU_FIXED_SLOTS), caps.fixed_width,
             caps.counters >> PMU_SLOT_FIXED);
    assert_string_equal(decoded, expected);

    for (size_t i = 0, length = 0; i < 7; i++)
        if (!(caps.architectural_events >> i & 1))
            length += snprintf(unavailable + length, sizeof unavailable - length, ",%s",
                               architectural[i]);
    if (strcmp(row->unavailable, "n/a") != 0)
        assert_string_equal(*unavailable ? unavailable + 1 : "-", row->unavailable);
}

static FILE *open_table(void)
{
    char path[512];

    if (!getenv("BAREPERF_TEST_DATA"))
        skip();
    snprintf(path, sizeof path, "%s/cpuid/expected.tsv", getenv("BAREPERF_TEST_DATA"));
    FILE *table = fopen(path, "r");
    assert_non_null(table);
    return table;
}

static void every_dump_decodes_as_its_table_says(void **state)
{
    FILE *table = open_table();
    char line[512];
    unsigned rows = 0;

    assert_non_null(fgets(line, sizeof line, table));
    for (struct row row; fgets(line, sizeof line, table); rows++) {
        assert_int_equal(sscanf(line, "%63s %15s %x %x %u %u %u %u %u %63s %x", row.name,
                                row.vendor, &row.family, &row.model, &row.version, &row.general,
                                &row.general_width, &row.fixed, &row.fixed_width, row.unavailable,
                                &row.fixed_mask),
                         11);
        follow_cpuid(&row);
        check_row(&row);
    }
    fclose(table);
    assert_true(rows >= 43);
}

static void dumps_are_named_for_their_cores(void **state)
{
    static const char *const names[][2] = {
        {"amd-k7-barton", "K7"},
        {"amd-10h-thuban", "K10"},
        {"amd-zen4-genoa", "Zen 4"},
        {"hygon-dhyana", "Zen 1"},
        {"vm-firecracker-milan", "Zen 3"},
        {"intel-alder-lake-e", "Gracemont"},
        {"intel-alder-lake-n", "Gracemont"},
        {"intel-alder-lake-p", "Golden Cove"},
        {"intel-meteor-lake-e", "Crestmont"},
        {"intel-arrow-lake-h-lpe", "Crestmont"},
        {"intel-arrow-lake-h-p", "Lion Cove"},
        {"intel-lunar-lake-e", "Skymont"},
        {"zhaoxin-kx6000", "ZXE"},
        {"zhaoxin-kx7000", "Yongfeng"},
        {"via-nano", "unknown core"},
    };

    fclose(open_table());
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        assert_string_equal(identify(mock_from_dump(names[i][0])).core_name, names[i][1]);
}

static void a_future_cpu_gets_what_it_enumerates(void **state)
{
    struct mock *mock = mock_intel(0x500f10, 9, 14, 7); /* family 20 */
    struct pmu_event event;

    assert_int_equal(mock_ready(mock)->caps.usable & PMU_COUNTER_SLOTS, 0x7f3fff);
    assert_int_equal(mock->pmu.caps.core, PMU_CORE_UNKNOWN);
    for (unsigned generic = 0; generic < PMU_DEFAULT_EVENTS; generic++) {
        pmu_event_generic(&mock->pmu.caps, generic, PMU_RING_ALL, &event);
        assert_int_equal(event.status, PMU_COUNTED);
    }
    assert_int_equal(mock_ready(mock_amd(0xd00f00, 6, true))->caps.core, PMU_CORE_ZEN6);
}

static void a_later_core_ranks_with_its_own_line(void **state)
{
    assert_true(
        pmu_core_is_between(PMU_CORE_PANTHER_COVE, PMU_CORE_ICE_LAKE, PMU_CORE_COYOTE_COVE));
    assert_false(pmu_core_is_between(PMU_CORE_BONNELL, PMU_CORE_ICE_LAKE, PMU_CORE_COYOTE_COVE));
    assert_false(pmu_core_is_between(PMU_CORE_COUGAR_COVE, PMU_CORE_YONAH, PMU_CORE_LION_COVE));
    assert_false(pmu_core_is_between(PMU_CORE_DARKMONT, PMU_CORE_K7, PMU_CORE_ZEN6));
    assert_false(pmu_core_is_between(PMU_CORE_ZXC, PMU_CORE_K7, PMU_CORE_ZEN6));
}

static void absurd_enumerations_stay_within_the_arrays(void **state)
{
    struct mock *mock = mock_skylake();

    *mock_leaf(mock, 0xa, 0) = (struct pmu_cpuid){~0u, ~0u, ~0u, ~0u};
    assert_int_equal(identify(mock).counters, PMU_COUNTER_SLOTS);
    mock_probe(mock, 0);
    assert_int_equal(mock->pmu.caps.usable & PMU_COUNTER_SLOTS & ~mock->slots, 0);
}

static void three_fixed_counters_are_assumed_only_on_hardware(void **state)
{
    struct mock *mock = mock_intel(PENRYN, 2, 2, 0);

    assert_int_equal(identify(mock).counters, 0x70003);
    assert_int_equal(identify(mock).fixed_width, 40);
    mock_hypervisor(mock);
    assert_int_equal(identify(mock).counters, 0x3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dump_decodes_as_its_table_says),
        cmocka_unit_test(dumps_are_named_for_their_cores),
        cmocka_unit_test(a_future_cpu_gets_what_it_enumerates),
        cmocka_unit_test(a_later_core_ranks_with_its_own_line),
        cmocka_unit_test(absurd_enumerations_stay_within_the_arrays),
        cmocka_unit_test(three_fixed_counters_are_assumed_only_on_hardware),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
