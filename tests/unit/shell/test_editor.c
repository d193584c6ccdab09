#include "tests/unit/unit.h"

#include "lib/format.h"
#include "tests/unit/shell/terminal.h"

#define UP    "\033[A"
#define DOWN  "\033[B"
#define RIGHT "\033OC"
#define LEFT  "\033[D"

static struct editor editor;

/* The lines that `keys` end, each followed by `|`, or by `!` if it is not to be run. */
static const char *lines_of(const char *keys)
{
    static char lines[2 * EDITOR_MAX_LINE];

    lines[0] = '\0';
    for (; *keys; keys++) {
        enum editor_event event = editor_take(&editor, *keys);

        if (event == EDITOR_EDITING)
            continue;
        format_append(lines, sizeof(lines), "%s%s", editor.line.text,
                      event == EDITOR_ENTERED && !editor.line.too_long ? "|" : "!");
        editor_clear(&editor);
    }
    return lines;
}

TEST(keys_edit_as_in_readline)
{
    static const char *const cases[][2] = {
        {"stax\bt\r", "stat|"},
        {"\177stax\177t\n", "stat|"},
        {"sat" LEFT LEFT "t" RIGHT RIGHT RIGHT "s\r", "stats|"},
        {"tat\001s\005 -r\r", "stat -r|"},
        {"tat\033[Hs\033[4~!\033[1~\033[3~\r", "tat!|"},
        {"junk stat\002\002\002\002\025\r", "stat|"},
        {"stat junk\001\006\006\006\006\013\r", "stat|"},
        {"stat loop 10  \027\tx\r", "stat loop  x|"},
        {"ab\001\004\r", "b|"},
        {"a\033[1;5Db\033[15~\033[200~c\r", "bca|"},
        {"a\r\nb\n\nc\r\r", "a|b||c||"},
        {"half\003\004a\033[\r", "half!!a|"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(lines_of(cases[i][0]), cases[i][1]);
}

TEST(history_keeps_the_latest_lines_and_the_new_one)
{
    char keys[16];

    memset(&editor, 0, sizeof(editor));
    assert_string_equal(lines_of(UP DOWN "one\rtwo\rtwo\r \rlost\003"), "one|two|two| |lost!");
    assert_string_equal(lines_of("draft" UP UP UP DOWN DOWN DOWN "!\r"), "draft!|");
    assert_string_equal(lines_of(UP UP UP "s\r" UP UP UP UP "\r"), "ones|one|");
    for (unsigned i = 0; i < 100; i++)
        lines_of(format(keys, sizeof(keys), "%u\r", i));
    for (unsigned i = 0; i < 100; i++)
        lines_of(UP);
    assert_string_equal(lines_of("\r"), "68|");
}

TEST(a_line_that_lost_characters_is_not_run)
{
    for (unsigned extra = 0; extra < 2; extra++) {
        for (unsigned i = 0; i < EDITOR_MAX_LINE + extra; i++)
            lines_of("x");
        assert_string_equal(lines_of("\r") + EDITOR_MAX_LINE, extra ? "!" : "|");
    }
    assert_string_equal(lines_of(UP "\025ok\r"), "ok|");
}

TEST(the_terminal_always_shows_the_line_round_the_cursor)
{
    static const char *const keys[] = {
        "a",        "bc def ghi jkl mno pqr stu",
        "\xc3\xa9", " ",
        LEFT,       (LEFT LEFT LEFT),
        RIGHT,      "\b",
        "\027",     "\033[3~",
        "\001",     "\005",
        UP,         DOWN,
        "\013",     "\025",
        "\r",
    };
    static struct row row;

    memset(&editor, 0, sizeof(editor));
    for (unsigned round = 0; round < 50000; round++) {
        const char *key = keys[random_below(round % 8 ? 12 : COUNT_OF(keys))];

        for (; *key; key++)
            assert_true(row_follows(&row, &editor, *key, random_below(3)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_edit_as_in_readline),
        cmocka_unit_test(history_keeps_the_latest_lines_and_the_new_one),
        cmocka_unit_test(a_line_that_lost_characters_is_not_run),
        cmocka_unit_test(the_terminal_always_shows_the_line_round_the_cursor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
