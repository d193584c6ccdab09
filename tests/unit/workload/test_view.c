/* The parser of a program's packed files. */
#include <stdlib.h>
#include <string.h>

#include "kernel/workload/linux/files/view.h"
#include "tests/unit/unit.h"

#define ROUNDS 5000

static size_t add_message(uint8_t *bytes, enum question question, size_t path_size, size_t size)
{
    struct message message = {question, .path_size = path_size, .size = size};

    memcpy(bytes, &message, sizeof(message));
    memset(bytes + sizeof(message), 'x', path_size + size);
    bytes[sizeof(message) + path_size - 1] = bytes[sizeof(message) + path_size + size - 1] = '\0';
    return sizeof(message) + path_size + size;
}

/* In exactly sized memory, so that ASan sees a slip. */
static bool parses(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = memcpy(malloc(size), bytes, size);
    enum question question;
    struct answer answer;
    const char *path;
    uint64_t offset = 0;
    bool accepted = view_parse(copy, size, &offset, &question, &path, &answer);

    if (accepted) {
        assert_true(offset <= size && path + strlen(path) < (const char *)answer.data);
        assert_ptr_equal((const uint8_t *)answer.data + answer.size, copy + offset);
    }
    free(copy);
    return accepted;
}

TEST(a_whole_message_is_taken_and_a_cut_or_short_one_is_not)
{
    static const size_t least[ASK_NAMES + 1] = {
        [ASK_CALLER] = sizeof(struct caller) + 1, [ASK_ATTRIBUTES] = sizeof(struct attributes) + 1};
    uint8_t bytes[256];

    for (unsigned round = 0; round < ROUNDS; round++) {
        enum question question = random_below(ASK_NAMES + 1);
        size_t data_size = random_below(100);
        size_t size = add_message(bytes, question, 1 + random_below(20), data_size);

        assert_int_equal(parses(bytes, size), data_size >= least[question]);
        assert_false(parses(bytes, 1 + random_below(size - 1)));
        bytes[random_below(size)] ^= BIT(random_below(8));
        parses(bytes, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_message_is_taken_and_a_cut_or_short_one_is_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
