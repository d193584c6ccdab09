/* The parts of one x86-64 instruction: SDM volume 2, chapter 2 and appendix A. */
#ifndef KERNEL_PROBE_INSTRUCTION_H
#define KERNEL_PROBE_INSTRUCTION_H

#include "lib/base.h"

#define LONGEST_INSTRUCTION 15

enum flow {
    FLOW_ONWARD,
    FLOW_JUMP,
    FLOW_CONDITIONAL,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
};

struct instruction {
    uint8_t bytes[LONGEST_INSTRUCTION];
    uint8_t length;
    enum flow flow;

    /* Places in `bytes`. */
    uint8_t legacy_end; /* of the prefixes before any REX, VEX or EVEX */
    uint8_t opcode_at;
    uint8_t modrm_at; /* 0 if it has none */

    uint8_t rex;          /* or 0 */
    bool has_vex;         /* or EVEX or XOP */
    uint8_t vex_register; /* the low three bits of its further operand */
    bool is_rip_relative;
    int32_t displacement; /* of a direct branch or a RIP-relative operand, from its end */
};

/* False if `size` bytes do not start with an instruction that could be run at another address. */
bool instruction_decode(struct instruction *instruction, const uint8_t *bytes, size_t size);

static inline unsigned modrm_register(uint8_t modrm)
{
    return modrm >> 3 & 7;
}

#endif
