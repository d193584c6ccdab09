#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/request/words.h"
#include "lib/format.h"

static struct words words;

/* Each command as its line number and its words in brackets, or `!` if it cannot be read. */
static const char *split(const char *text)
{
    static char result[512];
    struct word_reader reader = {.next = text, .line = 1};
    struct problem problem;
    enum words_result outcome;

    *result = '\0';
    words.storage = malloc(strlen(text) + 1);
    while ((outcome = words_next(&reader, &words, &problem)) != WORDS_END) {
        format_append(result, sizeof(result), "%u%s", words.line, outcome == WORDS_BAD ? "!" : "");
        for (int i = 0; outcome == WORDS_COMMAND && i < words.count; i++)
            format_append(result, sizeof(result), "[%s]", words.word[i]);
    }
    free(words.storage);
    return result;
}

TEST(quotes_as_a_posix_shell_does)
{
    assert_string_equal(split("a 'b c'\"d\\\"\\n\" \\; '' x#y #z"), "1[a][b cd\"\\n][;][][x#y]");
    assert_string_equal(split("'$HOME' $HOME * `a`"), "1[$HOME][$HOME][*][`a`]");
    assert_string_equal(split("a \\\n b\\\r\nc\nd"), "1[a][bc]4[d]");
}

TEST(every_kind_of_line_end_counts_once)
{
    assert_string_equal(split("a\nb\r\nc\rd;;e\r\n\r\n # f\r\n\tg"), "1[a]2[b]3[c]4[d]4[e]7[g]");
    assert_string_equal(split("a 'b\r\nc'\nd"), "1[a][b\r\nc]3[d]");
}

TEST(an_open_quote_costs_one_line)
{
    assert_string_equal(split("a\nb 'c\nd 'e f'\ng"), "1[a]2!3[d][e f]4[g]");
}

TEST(too_many_words_cost_one_command)
{
    static char text[2 * MAX_WORDS + 16];

    for (size_t i = 0; i <= MAX_WORDS; i++)
        format(text + 2 * i, 8, "x ;y");
    assert_string_equal(split(text), "1!1[y]");
}

static void append_quoted(char *text, size_t size, char c)
{
    if (c == '\n' || c == '\r' || (c != '\'' && random_below(2)))
        format_append(text, size, "'%c'", c);
    else if (random_below(2))
        format_append(text, size, "\"%s%c\"", strchr("\"\\$`", c) ? "\\" : "", c);
    else
        format_append(text, size, "\\%c", c);
}

TEST(any_word_survives_any_quoting)
{
    static const char alphabet[] = "ab \t\r\n;#'\"\\$`\xc3";

    for (int round = 0; round < 3000; round++) {
        char text[512] = "", expected[512] = "1";

        for (size_t count = 1 + random_below(5); count--;) {
            format_append(text, sizeof(text), " ''");
            format_append(expected, sizeof(expected), "[");
            for (size_t length = random_below(8); length--;) {
                char c = alphabet[random_below(sizeof(alphabet) - 1)];

                append_quoted(text, sizeof(text), c);
                format_append(expected, sizeof(expected), "%c", c);
            }
            format_append(expected, sizeof(expected), "]");
        }
        assert_string_equal(split(text), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_as_a_posix_shell_does),
        cmocka_unit_test(every_kind_of_line_end_counts_once),
        cmocka_unit_test(an_open_quote_costs_one_line),
        cmocka_unit_test(too_many_words_cost_one_command),
        cmocka_unit_test(any_word_survives_any_quoting),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
