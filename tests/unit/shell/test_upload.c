#include "tests/unit/unit.h"

#include <string.h>

#include "kernel/shell/upload.h"
#include "tests/unit/shell/heap.h"

/* From Python's base64 and zlib: kind D, number 258, and PAYLOAD. */
#define SAMPLE  "\037RAIBAAD7/79iYXJlcGVyZgAEhcFV."
#define PAYLOAD "\373\377\277bareperf"

#define CHECK_VALUE 0xcbf43926 /* the CRC-32 of "123456789" */

static struct frame_reader reader;
static struct frame frame;
static struct upload upload;
static struct problem problem;

static unsigned results_of(const char *bytes, size_t size, enum frame_result wanted)
{
    unsigned count = 0;

    for (size_t i = 0; i < size; i++)
        count += frame_take(&reader, bytes[i], &frame) == wanted;
    return count;
}

#define RESULTS(text, wanted) results_of(text, sizeof(text) - 1, wanted)

TEST(a_frame_is_found_after_typing_and_after_half_a_frame)
{
    assert_int_equal(RESULTS("stat lo\037RAIB" SAMPLE, FRAME_WHOLE), 1);
    assert_true(frame.kind == 'D' && frame.number == 258 && frame.size == sizeof(PAYLOAD));
    assert_memory_equal(frame.payload, PAYLOAD, sizeof(PAYLOAD));
    assert_int_equal(RESULTS("\037RAIB\rinfo.\037RA\003", FRAME_OUTSIDE), 7);
    assert_int_equal(RESULTS("\037.\037AAAA.", FRAME_DAMAGED), 2);
}

TEST(no_changed_or_lost_byte_gives_another_frame)
{
    for (size_t place = 0; place < sizeof(SAMPLE) - 1; place++) {
        for (unsigned value = 0; value <= 256; value++) {
            char bytes[] = SAMPLE;

            if (value < 256)
                bytes[place] = value;
            else
                memmove(bytes + place, bytes + place + 1, sizeof(bytes) - place - 1);
            RESULTS("\r", FRAME_OUTSIDE);
            if (RESULTS(bytes, FRAME_WHOLE)) {
                assert_true(frame.number == 258 && frame.size == sizeof(PAYLOAD));
                assert_memory_equal(frame.payload, PAYLOAD, sizeof(PAYLOAD));
            }
            assert_int_equal(RESULTS(SAMPLE, FRAME_WHOLE), 1);
        }
    }
}

TEST(an_endless_frame_is_damaged)
{
    RESULTS("\037", FRAME_PENDING);
    for (unsigned i = 0; i < 10 * FRAME_MAX_PAYLOAD; i++)
        assert_int_equal(RESULTS("A", FRAME_PENDING), 1);
    assert_int_equal(RESULTS(".", FRAME_DAMAGED), 1);
}

static enum upload_result step(char kind, uint32_t number, const char *payload)
{
    struct frame given = {kind, number, (const uint8_t *)payload, strlen(payload), 0};

    return upload_take(&upload, &given, &problem);
}

TEST(blocks_may_come_again_in_other_sizes)
{
    assert_int_equal(step('B', 500, "dropped"), UPLOAD_ACCEPTED);
    assert_int_equal(step('B', 9, ""), UPLOAD_ACCEPTED);
    assert_int_equal(step('D', 0, "123456"), UPLOAD_ACCEPTED);
    assert_int_equal(step('D', 0, "123"), UPLOAD_ACCEPTED);
    assert_int_equal(step('D', 6, "789"), UPLOAD_ACCEPTED);
    assert_int_equal(step('R', CHECK_VALUE, ""), UPLOAD_COMPLETE);
    assert_memory_equal(upload.data, "123456789", 9);
    upload_drop(&upload);
    assert_null(heap_block);
}

TEST(a_wrong_step_is_refused_and_frees_the_memory)
{
    static const struct {
        char kind;
        uint32_t number;
        const char *payload, *reason;
    } cases[] = {
        {'D', 5, "6", "out of place"},
        {'D', 4, "567890", "out of place"},
        {'D', UINT32_MAX, "5", "out of place"},
        {'R', CHECK_VALUE, "", "checksum"},
        {'B', HEAP_SIZE + 1, "", "there is room for 65,536"},
        {'X', 0, "", "older"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        step('B', 9, "");
        step('D', 0, "1234");
        assert_int_equal(step(cases[i].kind, cases[i].number, cases[i].payload), UPLOAD_REFUSED);
        assert_non_null(strstr(problem.text, cases[i].reason));
        assert_null(heap_block);
    }
    assert_int_equal(step('D', 0, "1"), UPLOAD_REFUSED);
    step('B', 9, "");
    step('D', 0, "123456780");
    assert_int_equal(step('R', CHECK_VALUE, ""), UPLOAD_REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_found_after_typing_and_after_half_a_frame),
        cmocka_unit_test(no_changed_or_lost_byte_gives_another_frame),
        cmocka_unit_test(an_endless_frame_is_damaged),
        cmocka_unit_test(blocks_may_come_again_in_other_sizes),
        cmocka_unit_test(a_wrong_step_is_refused_and_frees_the_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
