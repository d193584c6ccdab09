#include "kernel/bench/emit.h"

static const enum reg changed_by_start[COUNT_OF(spills->registers)] = {RAX, RCX, RDX, R8};

void emit_byte(struct window *window, uint8_t byte)
{
    window_emit(window, &byte, 1);
}

void emit_constant(struct window *window, enum reg to, uint64_t value)
{
    emit_byte(window, REX_W | (to >= R8 ? REX_B : 0));
    emit_byte(window, OPCODE_MOV_IMMEDIATE + to % 8);
    window_emit(window, &value, sizeof(value));
}

void emit_access(struct window *window, enum encoding opcode, enum reg reg, const uint64_t *place)
{
    const uint8_t code[] = {REX_W | (reg >= R8 ? REX_R : 0), opcode, MODRM_SIB | reg % 8 << 3,
                            SIB_ABSOLUTE};
    uint32_t address = (uint64_t)place;

    window_emit(window, code, sizeof(code));
    window_emit(window, &address, sizeof(address));
}

void emit_spills(struct window *window, bool no_mem, enum encoding opcode)
{
    for (size_t i = 0; i < COUNT_OF(changed_by_start); i++) {
        enum reg reg = changed_by_start[i];
        const uint8_t with_register[] = {REX_W | REX_B, opcode,
                                         MODRM_REGISTER | reg % 8 << 3 | (R9 + i) % 8};

        if (!no_mem)
            emit_access(window, opcode, reg, &spills->registers[i]);
        else if (reg != R8)
            window_emit(window, with_register, sizeof(with_register));
    }
}
