/* nanoBench's config lines. Expected selects are from the SDM's and APM's register layouts. */
#include "tests/unit/unit.h"

#include "kernel/bench/config.h"
#include "lib/format.h"
#include "tests/unit/events/cpus.h"

static struct config_line line_of(const char *text)
{
    struct config_reader reader = {.next = text};
    struct config_line line, after;
    struct problem problem;

    if (config_next(&reader, &line, &problem) != CONFIG_LINE)
        fail_msg("%s: %s", text, problem.text);
    assert_int_equal(config_next(&reader, &after, &problem), CONFIG_END);
    return line;
}

static struct pmu_event event_of(struct pmu_caps caps, const char *text)
{
    struct config_line line = line_of(text);
    struct pmu_event event;

    config_make_event(&line, &caps, &event);
    return event;
}

static void assert_problem(const char *text, enum config_result expected, unsigned line_number,
                           const char *fragment)
{
    struct config_reader reader = {.next = text};
    struct config_line line;
    struct problem problem;
    enum config_result result;

    while ((result = config_next(&reader, &line, &problem)) == CONFIG_LINE)
        continue;
    assert_int_equal(result, expected);
    assert_int_equal(reader.line, line_number);
    if (!strstr(problem.text, fragment))
        fail_msg("%s: %s", text, problem.text);
}

static void assert_refused(const char *text, unsigned line_number, const char *fragment)
{
    assert_problem(text, CONFIG_BAD, line_number, fragment);
}

TEST(fields_become_select_bits)
{
    struct pmu_caps skylake = CAPS(SKYLAKE_CPU);

    assert_int_equal(event_of(skylake, "0E.01 X").select, 0x010e);
    assert_int_equal(event_of(skylake, "0e.01.cmsk=16.inv X").select, 0x1080010e);
    assert_int_equal(event_of(skylake, "0xA3.0x14.CMSK=0x14.EDG.AnyT X").select, 0x142414a3);
    assert_int_equal(event_of(CAPS(ZEN4_CPU), "1C2.03 X").select, 0x1000003c2);
    assert_int_equal(event_of(CAPS(ALDER_LAKE_P), "24.1FF X").select, 0x1000000ff24);
    assert_int_equal(event_of(skylake, "C0.00 X").generic, PMU_INSTRUCTIONS);
    assert_int_equal(event_of(skylake, "C0.00.CTR=2 X").slots, 1 << 2);
    assert_int_equal(event_of(skylake, "0E.01.CTR=0,2,3 X").slots, 0xd);
    assert_int_equal(event_of(skylake, "00.00.CTR=34 X").select, 0x0300);
    assert_int_equal(event_of(skylake, "00.03.CTR=34 X").slots, PMU_SLOT_BIT(PMU_SLOT_FIXED + 2));
    assert_true(event_of(skylake, "0E.01.TakenAlone X").alone);
    assert_false(event_of(skylake, "0E.01 X").alone);
}

TEST(a_filter_goes_to_the_register_that_the_event_reads)
{
    static const struct {
        const char *text;
        uint32_t msr;
        uint64_t value;
    } cases[] = {
        {"B7.01.MSR_RSP0=0x3FFC408000 X", 0x1a6, 0x3ffc408000},
        {"BB.01.MSR_RSP0=0x10001.MSR_RSP1=0x10002 X", 0x1a7, 0x10002},
        {"C6.01.MSR_PF=0x11 X", 0x3f7, 0x11},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pmu_event event = event_of(CAPS(SKYLAKE_CPU), cases[i].text);

        assert_int_equal(event.status, PMU_COUNTED);
        assert_int_equal(event.extra_msr, cases[i].msr);
        assert_int_equal(event.extra_value, cases[i].value);
    }
}

TEST(what_a_cpu_cannot_do_is_not_counted_as_something_else)
{
    static const char *const on_intel[] = {"1C0.00 X", "C0.00.MSR_PF=1 X", "C0.00.CTR=15 X",
                                           "CD.01.MSR_3F6H=0x4.TakenAlone X"};

    for (size_t i = 0; i < COUNT_OF(on_intel); i++)
        assert_int_equal(event_of(CAPS(SKYLAKE_CPU), on_intel[i]).status, PMU_NOT_SUPPORTED);
    assert_int_equal(event_of(CAPS(ZEN4_CPU), "C0.100 X").status, PMU_NOT_SUPPORTED);
    assert_int_equal(event_of(CAPS(ZEN4_CPU), "C0.00.AnyT X").status, PMU_NOT_SUPPORTED);
}

TEST(an_msr_line_has_writes_and_a_register_to_read)
{
    struct config_line line = line_of("msr_0xE01=0x20000000.MSR_700=17 msr_706 LLC 0 # box");

    assert_true(line.reads_msr && line.counter_msr == 0x706 && line.write_count == 2);
    assert_true(line.writes[0].msr == 0xe01 && line.writes[0].value == 0x20000000);
    assert_true(line.writes[1].msr == 0x700 && line.writes[1].value == 17);
    assert_string_equal(line.name, "LLC 0");
    line = line_of("msr_C001029A");
    assert_true(line.reads_msr && line.counter_msr == 0xc001029a && !line.write_count);
    assert_refused("msr_700=1\nmsr_706 A", 1, "no register to read");
    assert_refused("msr_700=1 C0.00 A", 1, "'C0.00' is no register to read");
    assert_refused("msr_700=1.msr_701 msr_706 A", 1, "'msr_701' is no write");
    assert_refused("msr_100000000 A", 1, "no register to read");
    assert_refused("msr_1=1.msr_1=1.msr_1=1 msr_1=1.msr_1=1.msr_1=1 msr_1=1.msr_1=1.msr_1=1 msr_1",
                   1, "at most 8");
}

TEST(a_name_is_the_rest_of_the_line)
{
    assert_string_equal(line_of("\n # a\n\tC0.00\t Core #0 \t# b\r\n").name, "Core");
    assert_string_equal(line_of("C0.00  all \"insns\", #1x").name, "all \"insns\",");
    assert_string_equal(line_of("C0.00\xc2\xa0PORT#1\xc2\xa0").name, "PORT#1");
    assert_string_equal(line_of("\xef\xbb\xbf"
                                "C0.00.INV # no name")
                            .name,
                        "C0.00.INV");
}

TEST(mistakes_are_named_with_their_line)
{
    char long_line[400];

    assert_refused("C0.00 A\r\n\r\nC0 B", 3, "'C0' is not an event and a unit mask");
    assert_refused("C0.00 A\r\r\n#\r\r\ncycles", 3, "'cycles' is not");
    assert_problem("#\rC0.00.CMASK=1 A", CONFIG_FLAWED, 2, "did you mean 'CMSK'?");
    assert_problem("C0.00.CMSK=256 A", CONFIG_FLAWED, 1, "CMSK needs a number up to 0xff");
    assert_problem("C0.00.CMSK A", CONFIG_FLAWED, 1, "CMSK needs a number");
    assert_problem("C0.00.INV=1 A", CONFIG_FLAWED, 1, "INV takes no value");
    assert_problem("C0.00 .INV A", CONFIG_FLAWED, 1, "a space parts");
    assert_refused("1000.00 A", 1, "'1000.00' is not");
    assert_refused("10000000000000000C0.00 A", 1, "is not");
    assert_refused(format(long_line, sizeof(long_line), "C0.00 %0256d", 1), 1, "longer than 255");
}

TEST(any_line_survives_any_layout)
{
    static const char *const gaps[] = {" ", "\t", "   ", "\xc2\xa0"};
    static const char *const ends[] = {"", "\n", "\r\n", "\r", " \r\n\r\n", " # C4.00 X\n#"};
    struct pmu_caps caps = CAPS(ZEN4_CPU);

    for (unsigned round = 0; round < 2000; round++) {
        uint64_t code = random_below(0x1000), umask = random_below(256), cmask = random_below(256);
        uint64_t invert = random_below(2);
        char text[200];

        format(text, sizeof(text), "%s%03lX.%02lx%s.CMSK=%lu%sName %u%s",
               round % 2 ? gaps[random_below(4)] : "", code, umask, invert ? ".Inv" : "", cmask,
               gaps[random_below(4)], round, ends[random_below(COUNT_OF(ends))]);
        assert_int_equal(event_of(caps, text).select,
                         code % 256 | umask << 8 | invert << 23 | cmask << 24 | code / 256 << 32);
        struct config_line line = line_of(text);

        assert_string_equal(line.name, format(text, sizeof(text), "Name %u", round));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_become_select_bits),
        cmocka_unit_test(a_filter_goes_to_the_register_that_the_event_reads),
        cmocka_unit_test(what_a_cpu_cannot_do_is_not_counted_as_something_else),
        cmocka_unit_test(an_msr_line_has_writes_and_a_register_to_read),
        cmocka_unit_test(a_name_is_the_rest_of_the_line),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(any_line_survives_any_layout),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
