/* Writing the probes' machine code. Each function returns the place after what it wrote. */
#ifndef KERNEL_PROBE_EMIT_H
#define KERNEL_PROBE_EMIT_H

#include "lib/libc.h"

/* Register numbers, as they are encoded. */
enum reg {
    REG_AX = 0,
    REG_CX = 1,
    REG_DX = 2,
    REG_SI = 6,
    REG_DI = 7,
};

#define OPCODE_INT3 0xcc

static inline uint8_t *emit_bytes(uint8_t *code, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(code, bytes, size) + size;
}

#define EMIT(code, literal) emit_bytes(code, literal, sizeof(literal) - 1)

static inline uint8_t *emit_number(uint8_t *code, uint64_t value, size_t size)
{
    return emit_bytes(code, &value, size);
}

/* `opcode`, with its prefixes, on `reg` and [GS:offset]. */
static inline uint8_t *emit_on_gs(uint8_t *code, const char *opcode, unsigned reg, uint32_t offset)
{
    code = emit_bytes(EMIT(code, "\x65"), opcode, strlen(opcode));
    return emit_number(emit_number(code, 0x2504 | reg << 3, 2), offset, sizeof(offset));
}

#define STORE_64 "\x48\x89"
#define LOAD_64  "\x48\x8b"

/* JMP [RIP], and then the address. */
#define FAR_JUMP_SIZE 14

static inline uint8_t *emit_far_jump(uint8_t *code, uint64_t target)
{
    return emit_number(EMIT(code, "\xff\x25\0\0\0\0"), target, sizeof(target));
}

#endif
