/* The few instructions that `bench` generates of its own, and the page where they keep things. */
#ifndef KERNEL_BENCH_EMIT_H
#define KERNEL_BENCH_EMIT_H

#include "kernel/measure/window.h"

/* Register numbers as they are encoded. */
enum reg {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R14 = 14,
    R15,
    REGISTERS,
};

enum encoding {
    REX_W = 0x48,
    REX_R = 0x04,
    REX_B = 0x01,
    OPCODE_STORE = 0x89,
    OPCODE_LOAD = 0x8b,
    OPCODE_NOP = 0x90,
    OPCODE_MOV_IMMEDIATE = 0xb8,
    MODRM_REGISTER = 0xc0,
    MODRM_SIB = 0x04,
    SIB_ABSOLUTE = 0x25,
};

/* Below 2 GiB, where an instruction can hold the address. */
#define SPILL_PAGE (512 * MIB)

static struct spills {
    uint64_t registers[4];
    struct msr_reading {
        uint64_t low, high;
    } before, after;
    uint64_t resumes;
} *const spills = (void *)SPILL_PAGE;

void emit_byte(struct window *window, uint8_t byte);
void emit_constant(struct window *window, enum reg to, uint64_t value);

/* `opcode` is OPCODE_STORE or OPCODE_LOAD, and `place` is in `spills`. */
void emit_access(struct window *window, enum encoding opcode, enum reg reg, const uint64_t *place);

/* Stores or loads the registers that START changes. Under -no_mem, R8 to R11 are the harness's. */
void emit_spills(struct window *window, bool no_mem, enum encoding opcode);

#endif
