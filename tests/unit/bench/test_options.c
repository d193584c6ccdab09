#include "tests/unit/unit.h"

#include "tests/unit/bench/parsing.h"

static struct bench_options accepted(const char *line)
{
    struct bench_options options;
    struct problem problem;

    if (!parse_line(line, &options, &problem))
        fail_msg("%s: %s", line, problem.text);
    return options;
}

TEST(the_defaults_are_nanobenchs)
{
    struct bench_options options = accepted("-code a");

    assert_int_equal(options.unroll_count, 1000);
    assert_int_equal(options.measurements, 10);
    assert_int_equal(options.warm_ups, 5);
    assert_int_equal(options.loop_count | options.initial_warm_ups | options.alignment_offset, 0);
    assert_int_equal(options.aggregate, AGGREGATE_AVG);
}

TEST(unique_prefixes_will_do)
{
    struct bench_options options =
        accepted("-code a -code_i b -code_l=c -code_o d -l 2 -un=3 -n_ 4 -w 0 -i 6 -al 7 -cp 8 -f "
                 "-min -me -ra -b -no_m -no_n -re -v -df -con x -config y -ecycles -e=a,b --l 1.5");

    assert_string_equal(options.code_files[PART_SNIPPET], "a");
    assert_string_equal(options.code_files[PART_INIT], "b");
    assert_string_equal(options.code_files[PART_LATE_INIT], "c");
    assert_string_equal(options.code_files[PART_ONE_TIME_INIT], "d");
    assert_true(options.loop_count == 2 && options.unroll_count == 3 && options.measurements == 4);
    assert_true(options.warm_ups == 0 && options.initial_warm_ups == 6);
    assert_true(options.alignment_offset == 7 && options.cpu == 8);
    assert_int_equal(options.aggregate, AGGREGATE_MEDIAN);
    assert_true(options.fixed_counters && options.range && options.basic_mode && options.no_mem);
    assert_true(options.no_normalization && options.remove_empty_events && options.verbose);
    assert_true(options.drain_front_end && !options.take_counters);
    assert_true(options.configs.count == 2 && options.event_lists.count == 2);
    assert_string_equal(options.configs.words[1], "y");
    assert_string_equal(options.event_lists.words[0], "cycles");
    assert_string_equal(options.event_lists.words[1], "a,b");
    assert_string_equal(options.limit, "1.5");
}

TEST(mistakes_say_what_to_try)
{
    static const char *const cases[][2] = {
        {"", "there is no snippet"},
        {"-code a -no", "'-no' is ambiguous: it starts -no_mem, -no_normalization"},
        {"-code a --unroll_count 1", "did you mean '-unroll_count'?"},
        {"-code a -limit 1", "did you mean '--limit'?"},
        {"-code a -unroll_count 0", "from 1 to 10,000,000, not '0'"},
        {"-code a -n_measurements 100001", "from 1 to 100,000"},
        {"-code a -loop_count -1", "not '-1'"},
        {"-code a -min=1", "-min takes no value"},
        {"-code", "-code needs a value"},
        {"-code a RAX,", "'RAX,' is no option"},
        {"-asm_init nop", "-code_init FILE"},
        {"-code a -debug", "int3"},
    };
    struct bench_options options;
    struct problem problem = {""};

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (parse_line(cases[i][0], &options, &problem) || !strstr(problem.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], problem.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_nanobenchs),
        cmocka_unit_test(unique_prefixes_will_do),
        cmocka_unit_test(mistakes_say_what_to_try),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
