/* The notes of docs/regions.md, written by hand and then damaged. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/probe/marker_note.h"

static const char section[] = "\x04\0\0\0\x02\0\0\0\x01\0\0\0GNU\0ab\0\0"
                              "\x09\0\0\0\x09\0\0\0\x02\0\0\0bareperf\0\0\0\0"
                              "\xf0\xff\xff\xffsort\0\0\0";

TEST(a_note_of_another_owner_is_passed_over)
{
    struct marker_note note;
    size_t offset = 0;

    assert_true(marker_note_read((const uint8_t *)section, sizeof(section), &offset, &note));
    assert_null(note.name);
    assert_true(marker_note_read((const uint8_t *)section, sizeof(section), &offset, &note));
    assert_string_equal(note.name, "sort");
    assert_true(note.is_end);
    assert_int_equal(note.distance, 20 + 24 - 16);
    assert_int_equal(offset, sizeof(section));
}

TEST(a_damaged_section_is_never_read_past_its_end)
{
    for (int trial = 0; trial < 100000; trial++) {
        size_t size = 1 + random_below(sizeof(section));
        uint8_t *copy = memcpy(malloc(size), section, size);
        struct marker_note note;

        copy[random_below(size)] = random_magnitude();
        for (size_t offset = 0, before = 0;
             offset < size && marker_note_read(copy, size, &offset, &note); before = offset) {
            assert_true(offset > before);
            assert_true(!note.name || note.name + strlen(note.name) < (char *)copy + size);
        }
        free(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_note_of_another_owner_is_passed_over),
        cmocka_unit_test(a_damaged_section_is_never_read_past_its_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
