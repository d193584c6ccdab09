#define _GNU_SOURCE
#include "tests/unit/unit.h"

#include <fnmatch.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "lib/string.h"
#include "lib/unicode.h"

static size_t convert(const char *from, const char *to, const void *in, size_t size, char *out)
{
    iconv_t converter = iconv_open(to, from);
    char *source = (char *)in, *next = out;
    size_t room = 256;

    assert_int_equal(iconv(converter, &source, &size, &next, &room), 0);
    iconv_close(converter);
    return next - out;
}

static uint32_t random_character(void)
{
    static const uint32_t first[] = {0x20, 0x80, 0x800, 0x10000},
                          span[] = {95, 1920, 50000, 1 << 20};
    size_t range = random_below(COUNT_OF(first));

    return first[range] + random_below(span[range]);
}

TEST(every_encoding_decodes_as_iconv_does)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};

    for (int round = 0; round < 600; round++) {
        uint32_t characters[20] = {0xfeff, 's'};
        size_t skipped = round % 2;
        char expected[256] = "", saved[256];

        for (size_t i = 2; i < COUNT_OF(characters); i++)
            characters[i] = random_character();
        convert("UTF-32LE", "UTF-8", characters + 1, sizeof(characters) - 4, expected);

        size_t size = convert("UTF-32LE", encodings[round % 3], characters + skipped,
                              sizeof(characters) - 4 * skipped, saved);
        char *text = malloc(TEXT_DECODED_SIZE(size));

        assert_true(text_decode(saved, size, text));
        assert_string_equal(text, expected);

        const char *next = text;

        for (size_t i = 1; i < COUNT_OF(characters); i++)
            assert_int_equal(utf8_next(&next, text + strlen(text)), characters[i]);
        free(text);
    }
}

TEST(padding_is_dropped_and_binary_refused)
{
    char text[32];

    assert_true(text_decode("stat\r\n\x1a\0\0", 9, text));
    assert_string_equal(text, "stat\r\n");
    assert_false(text_decode("\177ELF\2\1\1\0\0\0x", 11, text));
}

TEST(bad_utf8_costs_one_byte)
{
    static const char *const bad[] = {"\x80", "\xc0\xaf", "\xed\xa0\x80", "\xe2\x82", "\xe9t"};

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const char *next = bad[i];

        assert_int_equal(utf8_next(&next, bad[i] + strlen(bad[i])), REPLACEMENT_CHARACTER);
        assert_ptr_equal(next, bad[i] + 1);
    }
}

TEST(patterns_match_as_fnmatch_and_strcasestr_do)
{
    for (int round = 0; round < 20000; round++) {
        char name[8] = "", pattern[6] = "";

        for (size_t i = random_below(sizeof(name)); i-- > 0;)
            name[i] = "abA"[random_below(3)];
        for (size_t i = random_below(sizeof(pattern)); i-- > 0;)
            pattern[i] = "abB*?"[random_below(5)];
        assert_int_equal(name_matches(name, pattern),
                         strpbrk(pattern, "*?") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                                : strcasestr(name, pattern) != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_decodes_as_iconv_does),
        cmocka_unit_test(padding_is_dropped_and_binary_refused),
        cmocka_unit_test(bad_utf8_costs_one_byte),
        cmocka_unit_test(patterns_match_as_fnmatch_and_strcasestr_do),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
