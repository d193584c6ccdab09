/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The translator's hooks. Only QEMU's translate.c includes this, after its own headers. */
#ifndef PMU_INSTRUMENT_H
#define PMU_INSTRUMENT_H

#include "helpers.h"
#include "hooks.h"
#include "pmu.h"

#define HELPER_H "pmu/helpers.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

/* Of the block that is being translated. */
typedef struct Instrumentation {
    TCGLabel *deadline_passed, *start;
    unsigned unreported; /* instructions since the last code that counts */
    unsigned slow_cycles;
    bool is_in_instruction, has_retired;
    Instruction instruction;
    SegmentBuilder builder; /* only in a traced block */
} Instrumentation;

struct DisasContext;

/* A direct jump is about to leave the block: by exit 0 if taken, by exit 1 if falling through. */
static void instrument_exit(struct DisasContext *s, int exit);
/* The current instruction will not retire. */
static void instrument_exception(struct DisasContext *s);
/* Jumps to the block at EIP if it is at hand, and otherwise falls through. */
static void instrument_quick_jump(struct DisasContext *s);
static void instrument_access(struct DisasContext *s, TCGv operand, TCGv address, MemOp operation,
                              bool is_store);

/* A load may overwrite its own address, hence the copy. An access that faults is not seen. */
#define INSTRUMENTED(generate, is_store, value, operand, index, operation)                         \
    do {                                                                                           \
        TCGv address_copy = s->flags & HF_PMU_TRACED_MASK ? tcg_temp_new() : (operand);            \
        tcg_gen_mov_tl(address_copy, operand);                                                     \
        (generate)(value, operand, index, operation);                                              \
        instrument_access(s, operand, address_copy, operation, is_store);                          \
    } while (0)

#define tcg_gen_qemu_ld_i32(...)  INSTRUMENTED(tcg_gen_qemu_ld_i32, false, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...)  INSTRUMENTED(tcg_gen_qemu_ld_i64, false, __VA_ARGS__)
#define tcg_gen_qemu_ld_i128(...) INSTRUMENTED(tcg_gen_qemu_ld_i128, false, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...)  INSTRUMENTED(tcg_gen_qemu_st_i32, true, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...)  INSTRUMENTED(tcg_gen_qemu_st_i64, true, __VA_ARGS__)
#define tcg_gen_qemu_st_i128(...) INSTRUMENTED(tcg_gen_qemu_st_i128, true, __VA_ARGS__)

#endif
