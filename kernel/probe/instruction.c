#include "kernel/probe/instruction.h"

#include "lib/libc.h"

/*
 * What follows each opcode, in rows of sixteen:
 *
 *   .  nothing           m  ModRM               B  ModRM and a byte    Z  ModRM and 2 or 4 bytes
 *   b  a byte            w  two bytes           e  three bytes         z  2 or 4 bytes
 *   v  2, 4 or 8 bytes   a  an address          f  ModRM, and an immediate if it is TEST
 *   j  a short branch    J  a near branch       p  it is a prefix      x  invalid, or not for us
 */
/* clang-format off */
static const char one_byte_map[] =
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
    "xxxxxxxxxxxxxxxx" "................" "xxxmppppzZbB...." "jjjjjjjjjjjjjjjj"
    "BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.xxxxxx" "mmmmxxx.mmmmmmmm" "jjjjbbbbJJxj...." "pxpp..ff......mm";

static const char two_byte_map[] =
    "mmmmx..x..x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "....xxx.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.xmxxmmmm"
    "JJJJJJJJJJJJJJJJ" "mmmmmmmmmmmmmmmm" "...mBmxx..xmBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

enum byte {
    ESCAPE = 0x0f,
    ESCAPE_38 = 0x38,
    ESCAPE_3A = 0x3a,
    EVEX = 0x62,
    OPERAND_SIZE = 0x66,
    ADDRESS_SIZE = 0x67,
    VZEROUPPER = 0x77,
    RET_AND_POP = 0xc2,
    RET = 0xc3,
    VEX_3 = 0xc4,
    VEX_2 = 0xc5,
    GROUP_11 = 0xc7,
    CALL = 0xe8,
    JMP = 0xe9,
    JMP_SHORT = 0xeb,
    TEST_BYTE = 0xf6,
    MODRM_XBEGIN = 0xf8,
    GROUP_5 = 0xff,
};

enum map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
};

enum group_5 {
    GROUP_5_CALL = 2,
    GROUP_5_FAR_CALL = 3,
    GROUP_5_JMP = 4,
    GROUP_5_FAR_JMP = 5,
};

#define REX_W BIT(3)

/* It reads zeros past the end, and the length is checked afterwards. */
struct decoder {
    struct instruction *instruction;
    size_t at;
    bool has_short_operand, has_short_address;
    unsigned map;
    uint8_t opcode;
};

static uint8_t peek(const struct decoder *decoder, size_t ahead)
{
    size_t at = decoder->at + ahead;

    return at < LONGEST_INSTRUCTION ? decoder->instruction->bytes[at] : 0;
}

static int32_t take_signed(struct decoder *decoder, size_t size)
{
    uint32_t value = 0;

    for (size_t i = 0; i < size; i++)
        value |= (uint32_t)peek(decoder, i) << 8 * i;
    decoder->at += size;
    return size == 1 ? (int8_t)value : (int32_t)value;
}

static void take_prefixes(struct decoder *decoder)
{
    for (; one_byte_map[peek(decoder, 0)] == 'p'; decoder->at++) {
        decoder->has_short_operand |= peek(decoder, 0) == OPERAND_SIZE;
        decoder->has_short_address |= peek(decoder, 0) == ADDRESS_SIZE;
    }
    decoder->instruction->legacy_end = decoder->at;
    if (peek(decoder, 0) >> 4 == 4) {
        decoder->instruction->rex = peek(decoder, 0);
        decoder->at++;
    }
}

static void take_vex(struct decoder *decoder, size_t size)
{
    decoder->instruction->has_vex = true;
    decoder->instruction->vex_register = ~peek(decoder, size == 2 ? 1 : 2) >> 3 & 7;
    decoder->map = size == 2 ? MAP_0F : peek(decoder, 1) & 7;
    decoder->at += size;
}

/* Returns its letter. */
static char take_opcode(struct decoder *decoder)
{
    uint8_t first = peek(decoder, 0), second = peek(decoder, 1);

    if (first == VEX_2 || first == VEX_3 || first == EVEX) {
        take_vex(decoder, first == VEX_2 ? 2 : first == VEX_3 ? 3 : 4);
    } else if (first == ESCAPE) {
        decoder->map = second == ESCAPE_38 ? MAP_0F38 : second == ESCAPE_3A ? MAP_0F3A : MAP_0F;
        decoder->at += decoder->map == MAP_0F ? 1 : 2;
    }
    decoder->instruction->opcode_at = decoder->at;
    decoder->opcode = take_signed(decoder, 1);
    if (decoder->map == MAP_0F && decoder->instruction->has_vex)
        return decoder->opcode == VZEROUPPER          ? '.'
               : two_byte_map[decoder->opcode] == 'B' ? 'B'
                                                      : 'm';
    if (decoder->map > MAP_0F || decoder->instruction->has_vex)
        return decoder->map == MAP_0F3A ? 'B' : 'm';
    return (decoder->map == MAP_0F ? two_byte_map : one_byte_map)[decoder->opcode];
}

static void take_modrm(struct decoder *decoder)
{
    struct instruction *instruction = decoder->instruction;

    instruction->modrm_at = decoder->at;
    uint8_t modrm = take_signed(decoder, 1), mode = modrm >> 6, base = modrm & 7;

    if (mode == 3)
        return;
    instruction->is_rip_relative = mode == 0 && base == 5;
    if (base == 4)
        base = take_signed(decoder, 1) & 7;
    instruction->displacement = take_signed(decoder, mode == 1                ? 1
                                                     : mode == 2 || base == 5 ? 4
                                                                              : 0);
}

static size_t immediate_size(const struct decoder *decoder, char letter, uint8_t modrm)
{
    bool is_wide = decoder->instruction->rex & REX_W;
    size_t word = decoder->has_short_operand && !is_wide ? 2 : 4;

    switch (letter) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return is_wide ? 8 : word;
    case 'a':
        return decoder->has_short_address ? 4 : 8;
    case 'f':
        return modrm_register(modrm) > 1 ? 0 : decoder->opcode == TEST_BYTE ? 1 : word;
    default:
        return 0;
    }
}

/* False for a transfer that cannot be made from elsewhere. */
static bool find_flow(const struct decoder *decoder, char letter, uint8_t modrm)
{
    enum flow *flow = &decoder->instruction->flow;
    uint8_t opcode =
        decoder->map == MAP_ONE_BYTE && !decoder->instruction->has_vex ? decoder->opcode : 0;
    unsigned operation = opcode == GROUP_5 ? modrm_register(modrm) : 0;

    if (letter == 'j' || letter == 'J')
        *flow = opcode == CALL                         ? FLOW_CALL
                : opcode == JMP || opcode == JMP_SHORT ? FLOW_JUMP
                                                       : FLOW_CONDITIONAL;
    if (opcode == RET || opcode == RET_AND_POP)
        *flow = FLOW_RETURN;
    if (operation == GROUP_5_CALL || operation == GROUP_5_JMP)
        *flow = operation == GROUP_5_CALL ? FLOW_INDIRECT_CALL : FLOW_INDIRECT_JUMP;
    /* Vendors differ on a branch with a short operand. The sequences for TLS give it REX.W too. */
    if (*flow != FLOW_ONWARD && decoder->has_short_operand && !(decoder->instruction->rex & REX_W))
        return false;
    return operation != GROUP_5_FAR_CALL && operation != GROUP_5_FAR_JMP &&
           !(opcode == GROUP_11 && modrm == MODRM_XBEGIN);
}

bool instruction_decode(struct instruction *instruction, const uint8_t *bytes, size_t size)
{
    struct decoder decoder = {.instruction = instruction};

    size = min_u64(size, LONGEST_INSTRUCTION);
    *instruction = (struct instruction){0};
    memcpy(instruction->bytes, bytes, size);
    take_prefixes(&decoder);

    char letter = take_opcode(&decoder);
    uint8_t modrm = peek(&decoder, 0);

    if (strchr("mBZf", letter))
        take_modrm(&decoder);
    if (letter == 'j' || letter == 'J')
        instruction->displacement = take_signed(&decoder, letter == 'j' ? 1 : 4);
    instruction->length = decoder.at + immediate_size(&decoder, letter, modrm);
    return letter != 'x' && letter != 'p' && instruction->length <= size &&
           !(instruction->is_rip_relative && decoder.has_short_address) &&
           find_flow(&decoder, letter, modrm);
}
