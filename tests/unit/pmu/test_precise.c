/* PEBS and branch records on cores that the emulator lacks. Codes are from Intel's event lists. */
#include "tests/unit/pmu/mock.h"

#include "pmu/events/events.h"
#include "pmu/extra/lbr.h"
#include "pmu/extra/precise.h"

enum {
    MEROM = 0x6fb,
    SILVERMONT = 0x30678,
    SLOT_OF_FIXED_0 = 16,
};

static uint64_t capabilities(unsigned pebs_format, unsigned lbr_format)
{
    return (pebs_format >= 4 ? 1 << 14 : 0) | pebs_format << 8 | lbr_format;
}

static struct mock *with_pebs(uint32_t signature, unsigned format)
{
    struct mock *mock = mock_intel(signature, 3, 4, 3);

    mock_leaf(mock, 1, 0)->ecx |= 1 << 2 | 1 << 15; /* DTES64 and PDCM */
    mock_leaf(mock, 1, 0)->edx |= 1 << 21;          /* DS */
    *mock_msr(mock, 0x1a0) = 1 << 7;
    *mock_msr(mock, 0x345) = capabilities(format, 3);
    *mock_msr(mock, 0x08b) = UINT64_C(0x28) << 32;
    *mock_msr(mock, 0x3f1) = *mock_msr(mock, 0x3f2) = *mock_msr(mock, 0x3f6) = 0;
    *mock_msr(mock, 0x600) = 0x1234000;
    return mock;
}

static struct pmu_event adapted(struct mock *mock, const char *name, struct pmu_precise *precise)
{
    struct pmu *pmu = mock_ready(mock);
    struct pmu_event_label label;
    struct pmu_parse_error error;
    struct pmu_event event;
    size_t count = 0;

    pmu->caps.features |= PMU_TAKES_PRECISE_EVENTS;
    assert_true(pmu_parse_events(&pmu->caps, &pmu_vendor_tables, name, PMU_RING_ALL, &event, &label,
                                 &count, 1, &error));
    pmu_precise_probe(precise, pmu);
    pmu_precise_event(precise, &event);
    return event;
}

static void events_get_the_codes_and_counters_that_pebs_has(void **state)
{
    static const struct {
        uint32_t signature, format;
        const char *name;
        uint64_t select;
        uint32_t slots, precision;
    } cases[] = {
        {PENRYN, 0, "instructions:P", 0x00c0, 0x1, 1},
        {NEHALEM, 1, "cycles:p", 0x108000c0, 0xf, 1},
        {NEHALEM, 1, "mem-loads", 0x100b, 0xf, 1},
        {SANDY_BRIDGE, 1, "instructions:p", 0x01c0, 0x2, 1},
        {SANDY_BRIDGE, 1, "mem-stores", 0x02cd, 0x8, 1},
        {HASWELL_EP, 2, "cycles:pp", 0x108001c2, 0xf, 2},
        {HASWELL_EP, 2, "cycles:ppp", 0x108001c0, 0x2, 3},
        {SKYLAKE, 3, "cache-misses:P", 0x20d1, 0xf, 3},
        {SILVERMONT, 2, "branches:pp", 0x00c4, 0x1, 2},
        {ICE_LAKE, 4, "instructions:ppp", 0x00c0, 1 << SLOT_OF_FIXED_0, 3},
    };
    struct pmu_precise precise;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct pmu_event event =
            adapted(with_pebs(cases[i].signature, cases[i].format), cases[i].name, &precise);

        if (event.status == PMU_NOT_SUPPORTED || event.select != cases[i].select ||
            event.slots != cases[i].slots || event.precision != cases[i].precision)
            fail_msg("row %zu: %#lx on %#x, precision %u", i, event.select, event.slots,
                     event.precision);
    }
}

static void assert_refused(struct mock *mock, const char *name, const char *reason)
{
    struct pmu_precise precise;
    struct pmu_event event = adapted(mock, name, &precise);

    assert_int_equal(event.status, PMU_NOT_SUPPORTED);
    assert_non_null(__builtin_strstr(event.note, reason));
}

static void errata_and_lacks_are_named(void **state)
{
    struct mock *mock = with_pebs(SANDY_BRIDGE, 1);

    *mock_msr(mock, 0x08b) = UINT64_C(0x27) << 32;
    assert_refused(mock, "cycles:p", "microcode");
    mock = with_pebs(SKYLAKE, 3);
    *mock_msr(mock, 0x1a0) |= 1 << 12;
    assert_refused(mock, "cycles:p", "no PEBS");
    assert_refused(with_pebs(MEROM, 0), "cycles:p", "AJ67");
    assert_refused(with_pebs(NEHALEM, 1), "cycles:pp", "use :p");
    assert_refused(with_pebs(SKYLAKE, 3), "r010e:p", "cannot sample it");
    assert_refused(with_pebs(ICE_LAKE, 9), "cycles:p", "format");
}

static void keep(void *kept, const struct pmu_precise_sample *sample)
{
    *(struct pmu_precise_sample *)kept = *sample;
}

/* Each word of the record holds its own offset, which the SDM's figures give for each field. */
static void each_format_has_its_fields_where_the_manual_says(void **state)
{
    static const struct {
        uint32_t signature, format, size, ip, tsc, address, latency;
    } cases[] = {
        {NEHALEM, 1, 0xb0, 0x08, 0, 0x98, 0xa8},
        {HASWELL_EP, 2, 0xc0, 0xb0, 0, 0x98, 0xa8},
        {SKYLAKE, 3, 0xc8, 0xb0, 0xc0, 0x98, 0xa8},
        {ICE_LAKE, 4, 0x40, 0x08, 0x18, 0x20, 0x30},
    };
    static _Alignas(64) uint64_t memory[512];

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct pmu_pebs_options options = {1000, true, false, memory, sizeof memory};
        struct mock *mock = with_pebs(cases[i].signature, cases[i].format);
        struct pmu_precise precise;
        struct pmu_event event = adapted(mock, "mem-loads", &precise);
        struct pmu_precise_sample sample = {0};
        struct pmu_placement placement;
        struct pmu_sampler sampler = {0};
        struct pmu_pass pass;
        struct pmu_pebs pebs;

        assert_int_equal(pmu_plan(&mock->pmu.caps, &event, 1, &placement, &pass, 1), 1);
        assert_int_equal(pmu_pebs_arm(&pebs, &sampler, &precise, &pass, &event, &options), PMU_OK);
        assert_int_equal(*mock_msr(mock, 0x3f1), (cases[i].format < 4 ? 0x100000001 : 1L)
                                                     << placement.slot);
        for (uint64_t offset = 0; offset < cases[i].size; offset += 8)
            *(uint64_t *)(memory[5] + offset) = offset;
        memory[5] += cases[i].size;
        pmu_pebs_stop(&pebs);
        pmu_pebs_drain(&pebs, keep, &sample);
        assert_int_equal(pebs.records, 1);
        assert_int_equal(sample.ip, cases[i].ip);
        assert_int_equal(sample.tsc, cases[i].tsc);
        assert_int_equal(sample.data_address, cases[i].address);
        assert_int_equal(sample.latency, cases[i].latency);
        assert_int_equal(*mock_msr(mock, 0x3f1), 0);
        assert_int_equal(*mock_msr(mock, 0x600), 0x1234000);
    }
}

static void each_model_has_its_depth_of_branch_records(void **state)
{
    static const struct {
        uint32_t signature, first_msr, depth;
        bool keeps_calls;
    } cases[] = {
        {PENRYN, 0x040, 4, false},     {SILVERMONT, 0x040, 8, false}, {NEHALEM, 0x680, 16, false},
        {HASWELL_EP, 0x680, 16, true}, {SKYLAKE, 0x680, 32, true},    {SKYLAKE, 0x040, 0, false},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct mock *mock = with_pebs(cases[i].signature, 1);
        struct pmu_lbr lbr;

        *mock_msr(mock, 0x1d9) = *mock_msr(mock, cases[i].first_msr) = 0;
        pmu_lbr_probe(&lbr, mock_ready(mock));
        assert_int_equal(lbr.depth, cases[i].depth);
        assert_int_equal(!pmu_lbr_choose(&lbr, PMU_BRANCH_CALL_STACK, PMU_RING_USER),
                         cases[i].keeps_calls);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_get_the_codes_and_counters_that_pebs_has),
        cmocka_unit_test(errata_and_lacks_are_named),
        cmocka_unit_test(each_format_has_its_fields_where_the_manual_says),
        cmocka_unit_test(each_model_has_its_depth_of_branch_records),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
