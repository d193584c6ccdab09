#include "kernel/probe/displace.h"

#include "kernel/probe/emit.h"

/* One of them is a branch. */
#define FURTHER_INSTRUCTIONS 5

#define OPCODE_NOP          0x90
#define OPCODE_MOV          0x8b
#define OPCODE_JCC          0x70
#define PREFIX_REX_W        0x48
#define REX_X_AND_B         3
#define REX_B               1
#define VEX_2               0xc5
#define VEX_NOT_B           0x20
#define MODRM_DISP32        0x80
#define MODRM_REG           0x38
#define PREFIX_FS           0x64
#define PREFIX_GS           0x65
#define PREFIX_ADDRESS_SIZE 0x67

#define JUMP_TO_NEXT "\xeb\0"

struct job {
    const struct instruction *instruction;
    uint64_t next, target; /* the second of a direct branch or a RIP-relative operand */
    uint32_t scratch;
    uint8_t *return_address; /* a word at the code's end that holds `next` */
};

/* So many are still to come, beside those that stand for the instruction itself. */
static uint8_t *emit_padding(uint8_t *code, unsigned to_come)
{
    return (uint8_t *)memset(code, OPCODE_NOP, FURTHER_INSTRUCTIONS - to_come) +
           FURTHER_INSTRUCTIONS - to_come;
}

static uint8_t *emit_original(uint8_t *code, const struct job *job)
{
    return emit_bytes(code, job->instruction->bytes, job->instruction->length);
}

static uint8_t *emit_push_of_next(uint8_t *code, const struct job *job)
{
    code = EMIT(code, "\xff\x35");
    return emit_number(code, job->return_address - (code + sizeof(uint32_t)), sizeof(uint32_t));
}

/* No instruction with a ModRM uses RSI or RDI unasked, and none with both as operands uses RCX. */
static enum reg unused_register(const struct instruction *instruction)
{
    unsigned used = BIT(modrm_register(instruction->bytes[instruction->modrm_at])) |
                    (instruction->has_vex ? BIT(instruction->vex_register) : 0);

    return !(used & BIT(REG_SI)) ? REG_SI : !(used & BIT(REG_DI)) ? REG_DI : REG_CX;
}

/* A register stands in for RIP. */
static void emit_rip_relative(uint8_t *code, const struct job *job)
{
    const struct instruction *instruction = job->instruction;
    enum reg base = unused_register(instruction);

    code = emit_on_gs(emit_padding(code, 4), STORE_64, base, job->scratch);
    code = emit_number(emit_number(code, 0xb848 + (base << 8), 2), job->next, sizeof(job->next));

    uint8_t *copy = code, *prefix = copy + instruction->legacy_end;

    code = emit_original(code, job);
    copy[instruction->modrm_at] = (copy[instruction->modrm_at] & MODRM_REG) | MODRM_DISP32 | base;
    if (instruction->rex)
        *prefix &= ~REX_B;
    else if (instruction->has_vex && *prefix != VEX_2)
        prefix[1] |= VEX_NOT_B;
    emit_far_jump(emit_on_gs(code, LOAD_64, base, job->scratch), job->next);
}

/* Those of a branch's prefixes that say where its target or its count is. */
static uint8_t *emit_operand_prefixes(uint8_t *code, const struct instruction *instruction)
{
    for (const uint8_t *byte = instruction->bytes;
         byte < instruction->bytes + instruction->legacy_end; byte++)
        if (*byte == PREFIX_FS || *byte == PREFIX_GS || *byte == PREFIX_ADDRESS_SIZE)
            *code++ = *byte;
    return code;
}

/* MOV RAX, with the operand of an indirect branch. */
static uint8_t *emit_load_of_target(uint8_t *code, const struct job *job)
{
    const struct instruction *instruction = job->instruction;
    const uint8_t *bytes = instruction->bytes;

    code = emit_operand_prefixes(code, instruction);
    if (instruction->is_rip_relative)
        return emit_number(EMIT(code, "\x48\xa1"), job->target, sizeof(job->target));
    *code++ = PREFIX_REX_W | (instruction->rex & REX_X_AND_B);
    *code++ = OPCODE_MOV;
    *code++ = bytes[instruction->modrm_at] & ~MODRM_REG;
    return emit_bytes(code, bytes + instruction->modrm_at + 1,
                      instruction->length - instruction->modrm_at - 1);
}

static void emit_indirect(uint8_t *code, const struct job *job)
{
    code = emit_load_of_target(emit_on_gs(code, STORE_64, REG_AX, job->scratch), job);
    code = emit_on_gs(code, "\x48\x87", REG_AX, job->scratch); /* XCHG */
    code = job->instruction->flow == FLOW_INDIRECT_CALL ? emit_push_of_next(code, job)
                                                        : emit_number(code, OPCODE_NOP, 1);
    emit_on_gs(EMIT(code, JUMP_TO_NEXT), "\xff", 4, job->scratch); /* JMP */
}

/* In its short form, over the jump for the other way. */
static void emit_conditional(uint8_t *code, const struct job *job)
{
    const struct instruction *instruction = job->instruction;
    uint8_t opcode = instruction->bytes[instruction->opcode_at];
    bool is_near = instruction->length - instruction->opcode_at > 2;

    code = emit_operand_prefixes(emit_padding(code, 1), instruction);
    *code++ = is_near ? OPCODE_JCC | (opcode & 0xf) : opcode;
    *code++ = FAR_JUMP_SIZE;
    emit_far_jump(emit_far_jump(code, job->next), job->target);
}

void displace(uint8_t code[DISPLACED_SIZE], const struct instruction *instruction, uint64_t address,
              uint32_t scratch)
{
    uint64_t next = address + instruction->length;
    const struct job job = {instruction, next, next + instruction->displacement, scratch,
                            code + DISPLACED_SIZE - sizeof(next)};

    emit_number(job.return_address, next, sizeof(next));
    switch (instruction->flow) {
    case FLOW_ONWARD:
        if (instruction->is_rip_relative)
            emit_rip_relative(code, &job);
        else
            emit_far_jump(emit_original(emit_padding(code, 1), &job), next);
        break;
    case FLOW_JUMP:
        emit_far_jump(EMIT(emit_padding(code, 1), JUMP_TO_NEXT), job.target);
        break;
    case FLOW_CONDITIONAL:
        emit_conditional(code, &job);
        break;
    case FLOW_CALL:
        emit_far_jump(EMIT(emit_push_of_next(emit_padding(code, 2), &job), JUMP_TO_NEXT),
                      job.target);
        break;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
        emit_indirect(code, &job);
        break;
    case FLOW_RETURN:
        emit_original(EMIT(emit_padding(code, 1), JUMP_TO_NEXT), &job);
    }
}
