#include "tests/unit/unit.h"

#include "kernel/request/settings.h"

TEST(reads_the_forms_that_linux_takes)
{
    static const struct {
        const char *text;
        struct uart_place place;
    } cases[] = {
        {"ttyS1", {0x2f8, false, 1, 115200}},
        {"/dev/TTYS3,9600n8", {0x2e8, false, 1, 9600}},
        {"COM1,57600", {0x3f8, false, 1, 57600}},
        {"0x30a0", {0x30a0, false, 1, 0}},
        {"uart8250,io,0x3f8,115200n8", {0x3f8, false, 1, 115200}},
        {"0xfedc9000", {0xfedc9000, true, 1, 0}},
        {"uart,mmio32,0x4017000000", {0x4017000000, true, 4, 0}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct console_option option;
        struct problem problem;

        assert_true(console_option_parse(cases[i].text, &option, &problem));
        assert_int_equal(option.choice, CONSOLE_GIVEN);
        assert_int_equal(option.place.address, cases[i].place.address);
        assert_int_equal(option.place.in_memory, cases[i].place.in_memory);
        assert_int_equal(option.place.register_width, cases[i].place.register_width);
        assert_int_equal(option.place.baud, cases[i].place.baud);
    }
}

TEST(refuses_the_rest_and_changes_nothing)
{
    static const char *const bad[] = {
        "",           "ttyS",          "ttyS4",   "ttyS10",       "com0",         "115200",
        "0x0",        "ttyS0,",        "ttyS0,0", "ttyS0,100000", "ttyS0,921600", "ttyS0,9600e7",
        "io,0x10000", "mmio32,0x1002", "mmio,",
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct console_option option = {.choice = CONSOLE_NONE};
        struct problem problem;

        assert_false(console_option_parse(bad[i], &option, &problem));
        assert_int_equal(option.choice, CONSOLE_NONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_forms_that_linux_takes),
        cmocka_unit_test(refuses_the_rest_and_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
