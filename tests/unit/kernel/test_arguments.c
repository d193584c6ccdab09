#include "tests/unit/unit.h"

#include <string.h>

#include "kernel/machine/cpu_set.h"
#include "kernel/measure/expect.h"
#include "kernel/request/options.h"
#include "lib/format.h"

static struct problem problem;

struct sample_options {
    struct word_list repeats;
    bool json, all;
};

#define OPTIONS struct sample_options
USAGE(stat, NO_WORKLOAD, "", "", "", OPTION("-r", "--repeat", "N", TEXTS(repeats), "repeat"),
      OPTION("-j", "--json", "", FLAG(json), "json"), OPTION("-a", "--all", "", FLAG(all), "all"),
      OPTION("", "--replay", "", FLAG(all), "replay"));

/* The options that were seen and the first word left, or the error. */
static const char *parse(const char *line)
{
    static char text[128], seen[128];
    const char *repeats[16];
    struct sample_options options = {.repeats.words = repeats};
    char *argv[16] = {"stat"};
    int argc = 1;

    for (char *word = strtok(format(text, sizeof(text), "%s", line), " "); word;
         word = strtok(NULL, " "))
        argv[argc++] = word;
    int first = options_parse(&stat_usage, argc, argv, &options, &problem);

    if (first < 0)
        return problem.text;
    format(seen, sizeof(seen), "%s%s", options.json ? "json= " : "", options.all ? "all= " : "");
    for (size_t i = 0; i < options.repeats.count; i++)
        format_append(seen, sizeof(seen), "repeat=%s ", repeats[i]);
    return format_append(seen, sizeof(seen), "%s", first < argc ? argv[first] : "");
}

TEST(a_name_may_be_cut_short_and_in_any_letter_case)
{
    assert_string_equal(parse("--J --repe 3 --REPEAT=4 --a"), "json= all= repeat=3 repeat=4 ");
    assert_string_equal(parse("--rep 3"),
                        "option '--rep' is ambiguous: it starts --repeat, --replay");
}

TEST(options_come_in_perfs_forms)
{
    assert_string_equal(parse("-jar5 -r 6 --repeat=7 --repeat -8 loop -j"),
                        "json= all= repeat=5 repeat=6 repeat=7 repeat=-8 loop");
    assert_string_equal(parse("-j -- -a"), "json= -a");
}

TEST(bad_options_are_explained)
{
    assert_string_equal(parse("--repaet=3"),
                        "unknown option '--repaet=3': did you mean '--repeat'?");
    assert_string_equal(parse("-repeat 3"), "unknown option '-repeat': did you mean '--repeat'?");
    assert_string_equal(parse("-R 3"), "unknown option '-R': did you mean '-r'?");
    assert_string_equal(parse("-z"), "unknown option '-z': try `stat --help`");
    assert_string_equal(parse("-r"), "option -r needs a value");
    assert_string_equal(parse("--json=1"), "option --json takes no value");
}

static bool holds(const char *text, uint64_t value)
{
    struct expectation expectation;

    assert_true(expectation_parse(text, &expectation, &problem));
    return expectation_holds(&expectation, value);
}

TEST(expectations_compare_as_c_does)
{
    static const char *const relations[] = {"==", "!=", "<", "<=", ">", ">="};

    for (int round = 0; round < 3000; round++) {
        uint64_t number = random_magnitude(), value = number + random_below(3) - 1;
        bool expected[] = {value == number, value != number,
                           value<number, value <= number, value> number, value >= number};
        char text[64];

        format(text, sizeof(text), round / 6 % 2 ? "e%s%lu" : " e %s %'lu ", relations[round % 6],
               number);
        assert_int_equal(holds(text, value), expected[round % 6]);
    }
}

/* 2.5 percent of 1000 is 25. */
TEST(a_tolerance_widens_the_number)
{
    assert_true(holds("e == 1000+-2.5%", 975) && holds("e == 1k +- 2.5 %", 1025));
    assert_false(holds("e == 1000+-2.5%", 974) || holds("e == 1000+-2.5%", 1026));
    assert_true(holds("e != 1000+-2.5%", 1026) && !holds("e != 1000+-2.5%", 1025));
    assert_true(holds("e <= 1000+-2.5%", 1025) && !holds("e < 1000+-2.5%", 1025));
    assert_true(holds("e >= 1000+-2.5%", 975) && !holds("e > 1000+-2.5%", 975));
}

TEST(an_event_may_have_terms)
{
    static const char *const bad[] = {
        "e", "e = 1", "== 1", "e ==", "e == x", "e == 1+-2", "e => 1"};
    struct expectation expectation;

    assert_true(expectation_parse("cpu/event=0xc0,cmask=1/k>=5", &expectation, &problem));
    assert_string_equal(expectation.event, "cpu/event=0xc0,cmask=1/k");
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(expectation_parse(bad[i], &expectation, &problem));
}

TEST(cpu_lists_have_ranges)
{
    static const char *const bad[] = {"", "1,", "3-1", "1-", "a", "0-70", "1;2"};
    struct cpu_set set = {0};

    assert_true(cpu_set_parse(&set, "0,2-4,64", 70, &problem));
    assert_int_equal(set.bits[0], 0x1d);
    assert_int_equal(set.bits[1], 1);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(cpu_set_parse(&set, bad[i], 70, &problem));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_may_be_cut_short_and_in_any_letter_case),
        cmocka_unit_test(options_come_in_perfs_forms),
        cmocka_unit_test(bad_options_are_explained),
        cmocka_unit_test(expectations_compare_as_c_does),
        cmocka_unit_test(a_tolerance_widens_the_number),
        cmocka_unit_test(an_event_may_have_terms),
        cmocka_unit_test(cpu_lists_have_ranges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
