/* The decoder, and the code that stands in for an instruction, against objdump's reading of real
 * libraries. libmvec has AVX-512, and libm has FMA4 and x87. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/probe/displace.h"

#define LISTING "cd /lib/x86_64-linux-gnu && objdump -d -w -Mintel libc.so.6 libm.so.6 libmvec.so.1"

struct line {
    uint8_t bytes[LONGEST_INSTRUCTION + 1];
    size_t length;
    const char *text;
    char whole[1024];
};

static bool read_line(FILE *listing, struct line *line)
{
    while (fgets(line->whole, sizeof(line->whole), listing)) {
        char *next = strstr(line->whole, ":\t"), *text = next ? strchr(next + 2, '\t') : NULL;

        if (!text)
            continue;
        text[strcspn(text, "#<\n")] = '\0';
        line->text = text + 1;
        line->length = 0;
        for (next += 2; *next != ' ' && *next != '\t'; next++)
            line->bytes[line->length++] = strtoul(next, &next, 16);
        return true;
    }
    return false;
}

static bool has(const struct line *line, const char *part)
{
    return strstr(line->text, part);
}

static enum flow flow_in(const struct line *line)
{
    const char *text = line->text + (has(line, "notrack ") ? strlen("notrack ") : 0);
    bool is_indirect = has(line, "PTR") || strstr(text, " r");

    if (has(line, "call "))
        return is_indirect ? FLOW_INDIRECT_CALL : FLOW_CALL;
    if (has(line, "jmp "))
        return is_indirect ? FLOW_INDIRECT_JUMP : FLOW_JUMP;
    return *text == 'j' ? FLOW_CONDITIONAL : has(line, "ret") ? FLOW_RETURN : FLOW_ONWARD;
}

/* The copy differs from the original in having a base register, which it does not use otherwise. */
static void check_displaced(const struct line *line, const struct instruction *original)
{
    static const char *const names[8] = {[1] = "cx", [6] = "si", [7] = "di"};
    uint8_t code[DISPLACED_SIZE];
    struct instruction each;
    size_t at = 0;

    displace(code, original, 0x7f1234560000, 8);
    do {
        assert_true(instruction_decode(&each, code + at, sizeof(code) - at));
        at += each.length;
    } while (!each.modrm_at || each.bytes[each.modrm_at] >> 6 != 2);
    const char *base = names[each.bytes[each.modrm_at] & 7];

    assert_int_equal(each.length, original->length);
    assert_false(each.is_rip_relative || each.rex & 1);
    if (!base || strstr(strchr(line->text, ' '), base))
        fail_msg("a register in use stands in for RIP: %s", line->whole);
}

TEST(agrees_with_objdump)
{
    FILE *listing = popen(LISTING, "r"); /* NOLINT(cert-env33-c): the command is a constant */
    size_t count = 0, relative = 0;
    struct instruction decoded;
    struct line line;

    for (; read_line(listing, &line); count++) {
        /* It shows WAIT and the instruction after it as one. */
        if (line.bytes[0] == 0x9b || has(&line, "xbegin") || has(&line, "int3"))
            continue;
        if (!instruction_decode(&decoded, line.bytes, line.length) ||
            decoded.length != line.length || decoded.flow != flow_in(&line) ||
            decoded.is_rip_relative != has(&line, "[rip"))
            fail_msg("%s", line.whole);
        if (decoded.is_rip_relative && decoded.flow == FLOW_ONWARD) {
            check_displaced(&line, &decoded);
            relative++;
        }
        if (instruction_decode(&decoded, line.bytes, line.length - 1))
            fail_msg("taken without its last byte: %s", line.whole);
    }
    assert_int_equal(pclose(listing), 0);
    assert_true(count > 400000 && relative > 10000);
}

static size_t instructions_until_it_leaves(const uint8_t *code, size_t *branches)
{
    struct instruction each;
    size_t count = 0;

    do {
        assert_true(instruction_decode(&each, code, LONGEST_INSTRUCTION));
        code += each.length;
        count++;
        *branches += each.flow != FLOW_ONWARD;
    } while (each.flow != FLOW_INDIRECT_JUMP && each.flow != FLOW_RETURN);
    return count;
}

TEST(any_displaced_instruction_costs_five_more_with_one_branch)
{
    for (int trial = 0; trial < 300000; trial++) {
        uint64_t bytes[2] = {random_bits(), random_bits()};
        uint8_t code[DISPLACED_SIZE + LONGEST_INSTRUCTION] = {0};
        struct instruction instruction;
        size_t branches = 0;

        if (!instruction_decode(&instruction, (uint8_t *)bytes, LONGEST_INSTRUCTION))
            continue;
        displace(code, &instruction, random_magnitude(), 8);
        assert_int_equal(instructions_until_it_leaves(code, &branches), 1 + 5);
        assert_int_equal(branches, (instruction.flow != FLOW_ONWARD) + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_objdump),
        cmocka_unit_test(any_displaced_instruction_costs_five_more_with_one_branch),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
