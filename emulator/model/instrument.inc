/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds the model's bookkeeping to translated code. It is part of QEMU's translate.c, whose private
 * functions it needs.
 *
 * Instructions are reported a segment at a time, after they have run. A plain block only takes
 * their number off a budget. A traced one also notes each address, and hands the segment to
 * trace.c. If an instruction faults, QEMU's unwinding tells pmu_unwind() how many came before it.
 */
#include "accel/tcg/tb-hash.h"

#include "classify.inc"

#define PMU_OFFSET(field) (offsetof(PmuCPU, pmu.field) - offsetof(PmuCPU, parent.env))
#define CPU_OFFSET(field) (offsetof(X86CPU, parent_obj.field) - offsetof(X86CPU, env))

#define OPCODE_INVD      0x08
#define OPCODE_WBINVD    0x09
#define GROUP_15_CLFLUSH 7

static bool is_traced(const DisasContext *s)
{
    return s->flags & HF_PMU_TRACED_MASK;
}

static TCGv_i64 load_field(TCGv_ptr base, ptrdiff_t offset)
{
    TCGv_i64 value = tcg_temp_new_i64();

    tcg_gen_ld_i64(value, base, offset);
    return value;
}

static void add_to_field(ptrdiff_t offset, int64_t amount)
{
    TCGv_i64 value = load_field(tcg_env, offset);

    tcg_gen_addi_i64(value, value, amount);
    tcg_gen_st_i64(value, tcg_env, offset);
}

static void begin_segment(DisasContext *s)
{
    s->pmu.unreported = s->pmu.slow_cycles = 0;
    if (is_traced(s)) {
        segment_begin(&s->pmu.builder, pmu_of(cpu_env(tcg_ctx->cpu))->core);
    }
}

static void instrument_block(DisasContext *s)
{
    Context context = context_of(s->flags);

    s->base.max_insns =
        s->flags & HF_PMU_STEPPED_MASK ? 1 : MIN(s->base.max_insns, MAX_SEGMENT_INSTRUCTIONS);
    s->pmu.is_in_instruction = false;
    s->pmu.deadline_passed = gen_new_label();
    s->pmu.start = gen_new_label();
    begin_segment(s);
    if (is_traced(s)) {
        tcg_gen_brcond_i64(TCG_COND_GEU, load_field(tcg_env, PMU_OFFSET(clock)),
                           load_field(tcg_env, PMU_OFFSET(deadline[context])),
                           s->pmu.deadline_passed);
    } else {
        tcg_gen_brcondi_i64(TCG_COND_LE, load_field(tcg_env, PMU_OFFSET(budget[context])), 0,
                            s->pmu.deadline_passed);
    }
    gen_set_label(s->pmu.start);
}

/* It lies after all else, out of the way. A chained block starts with a stale EIP. */
static void instrument_block_end(DisasContext *s)
{
    gen_set_label(s->pmu.deadline_passed);
    tcg_gen_movi_tl(cpu_eip,
                    CODE64(s) ? s->base.pc_first : (uint32_t)(s->base.pc_first - s->cs_base));
    gen_helper_pmu_deadline(tcg_env);
    tcg_gen_br(s->pmu.start);
}

static uint64_t instrument_unwind_word(const DisasContext *s)
{
    const Segment *segment = &s->pmu.builder.segment;
    uint64_t word = s->pmu.unreported << R_UNWIND_INSTRUCTIONS_SHIFT;

    if (is_traced(s)) {
        word |= segment->access_count << R_UNWIND_ACCESSES_SHIFT;
        word |= (uintptr_t)s->pmu.builder.kinds_for_faults / PACKING_UNIT << R_UNWIND_KINDS_SHIFT;
    }
    return word;
}

/* The code for one way out of the segment. */
static void emit_report(DisasContext *s, Signal branch)
{
    if (!s->pmu.unreported) {
        return;
    }
    if (is_traced(s)) {
        bool is_computed =
            branch > SIGNAL_JUMP && branch != SIGNAL_CALL && !s->pmu.instruction.never_returns;

        gen_helper_pmu_segment(tcg_env, tcg_constant_ptr(segment_finish(&s->pmu.builder)),
                               tcg_constant_i32(branch),
                               is_computed ? cpu_eip : tcg_constant_tl(0));
        return;
    }
    add_to_field(PMU_OFFSET(budget[context_of(s->flags)]),
                 -(s->pmu.unreported * BUDGET_INSTRUCTION + (branch != NO_BRANCH)));
    if (s->pmu.slow_cycles) {
        add_to_field(PMU_OFFSET(slow_cycles), s->pmu.slow_cycles);
    }
}

static void report(DisasContext *s, Signal branch)
{
    emit_report(s, branch);
    begin_segment(s);
}

static void retire(DisasContext *s)
{
    if (s->pmu.has_retired) {
        return;
    }
    s->pmu.has_retired = true;
    s->pmu.unreported++;
    s->pmu.slow_cycles += class_serialising_cycles(s->pmu.instruction.class);
    if (is_traced(s)) {
        segment_add_instruction(&s->pmu.builder, &s->pmu.instruction);
    }
    if (is_traced(s) && s->pmu.instruction.class == CLASS_REPEAT) {
        tcg_gen_st_i64(tcg_constant_i64(0), tcg_env, PMU_OFFSET(string_lines[false]));
        tcg_gen_st_i64(tcg_constant_i64(0), tcg_env, PMU_OFFSET(string_lines[true]));
    }
}

static void note_address(TCGv address, int index)
{
    if (index >= 0) {
        tcg_gen_st_i64(address, tcg_env, PMU_OFFSET(addresses[index]));
    }
}

/* Only a vector is taken to reach into a second line. QEMU moves 256 bits in two halves. */
static void instrument_access(DisasContext *s, TCGv operand, TCGv address, MemOp operation,
                              bool is_store)
{
    bool is_upper_half = s->vex_l && operand == s->tmp0;

    if (!is_traced(s)) {
        return;
    }
    if (s->pmu.instruction.class == CLASS_REPEAT) {
        gen_helper_pmu_string_access(tcg_env, address, tcg_constant_i32(is_store));
        return;
    }
    if (!is_upper_half) {
        note_address(address, segment_add_access(&s->pmu.builder, is_store, false));
    }
    if (is_upper_half || (!s->vex_l && (operation & (MO_SIZE | MO_AMASK)) == MO_128)) {
        tcg_gen_addi_tl(address, address, memop_size(operation) - 1);
        note_address(address, segment_add_access(&s->pmu.builder, is_store, true));
    }
}

/* The instruction is decoded, and none of its code is there yet. */
static void instrument_decoded(DisasContext *s, const X86DecodedInsn *decode)
{
    s->pmu.instruction = classify(s, decode);
    if (is_traced(s)) {
        find_operands(s, decode, &s->pmu.instruction);
    }
    if (class_traits(s->pmu.instruction.class) & STANDS_APART) {
        TCGOp *start = s->base.insn_start;

        report(s, NO_BRANCH);
        tcg_set_insn_start_param(start, 1, tcg_get_insn_start_param(start, 1) & UNWIND_CC_OP);
    }
}

static bool can_copy_in_bulk(const DisasContext *s, const X86DecodedInsn *decode)
{
    return s->pmu.instruction.class == CLASS_REPEAT && s->aflag == MO_64 && s->override < 0 &&
           (decode->e.gen == gen_MOVS || decode->e.gen == gen_STOS) && !(s->flags & HF_TF_MASK);
}

/* The instruction has passed the decoder's checks, and s->A0 holds its memory operand if any. */
static void instrument_begin(DisasContext *s, const X86DecodedInsn *decode)
{
    s->pmu.is_in_instruction = true;
    s->pmu.has_retired = false;
    if (s->pmu.instruction.class == CLASS_FLUSH && extract32(s->modrm, 3, 3) == GROUP_15_CLFLUSH) {
        gen_helper_pmu_flush_line(tcg_env, s->A0);
    }
    if (decode->e.gen == gen_NOP && (decode->b == OPCODE_INVD || decode->b == OPCODE_WBINVD)) {
        report(s, NO_BRANCH);
        gen_helper_pmu_flush_all(tcg_env);
    }
    if (decode->op[0].unit == X86_OP_CR && decode->op[0].n == 3) {
        gen_helper_pmu_flush_tlb(tcg_env);
    }
    if (can_copy_in_bulk(s, decode)) {
        gen_update_cc_op(s);
        gen_helper_pmu_bulk_string(tcg_env, tcg_constant_i32(1 << decode->op[1].ot),
                                   tcg_constant_i32(decode->e.gen == gen_MOVS));
    }
    if (s->pmu.instruction.never_returns) {
        retire(s);
        report(s, s->pmu.instruction.branch);
    }
}

static void instrument_exit(DisasContext *s, int exit)
{
    Signal branch = s->pmu.instruction.branch;

    /* A REP string takes exit 0 while it has more to do. */
    if (s->pmu.is_in_instruction && (branch != NO_BRANCH || exit == 1)) {
        retire(s);
        emit_report(s, branch != NO_BRANCH && exit == 1 ? SIGNAL_NOT_TAKEN : branch);
    }
}

static void instrument_exception(DisasContext *s)
{
    report(s, NO_BRANCH);
}

static void instrument_end(DisasContext *s)
{
    const Instruction *instruction = &s->pmu.instruction;

    s->pmu.is_in_instruction = false;
    if (s->base.is_jmp == DISAS_NORETURN) {
        begin_segment(s);
        return;
    }
    if (instruction->class == CLASS_LOCKED) {
        instrument_access(s, s->A0, s->A0, MO_8, false);
        instrument_access(s, s->A0, s->A0, MO_8, true);
    }
    retire(s);
    if (instruction->branch != NO_BRANCH || class_traits(instruction->class) & STANDS_APART) {
        report(s, instruction->branch);
    }
}

/* After the block's last instruction. */
static void instrument_stop(DisasContext *s)
{
    report(s, NO_BRANCH);
}

static void expect_field(TCGv_ptr base, ptrdiff_t offset, uint32_t value, TCGLabel *otherwise)
{
    TCGv_i32 field = tcg_temp_new_i32();

    tcg_gen_ld_i32(field, base, offset);
    tcg_gen_brcondi_i32(TCG_COND_NE, field, value, otherwise);
}

/* What helper_lookup_tb_ptr() does on a hit, for a near jump, which changes none of the flags. */
static void instrument_quick_jump(DisasContext *s)
{
    uint32_t cflags = tb_cflags(s->base.tb);

    if (!CODE64(s) || !s->jmp_opt || cflags != tcg_ctx->cpu->tcg_cflags ||
        class_traits(s->pmu.instruction.class) & STANDS_APART) {
        return;
    }
    TCGLabel *missed = gen_new_label();
    TCGv_i64 mixed = tcg_temp_new_i64(), index = tcg_temp_new_i64();
    TCGv_ptr entry = tcg_temp_new_ptr(), block = tcg_temp_new_ptr();
    const unsigned shift = TARGET_PAGE_BITS - TB_JMP_PAGE_BITS;

    tcg_gen_shri_i64(mixed, cpu_eip, shift);
    tcg_gen_xor_i64(mixed, mixed, cpu_eip);
    tcg_gen_shri_i64(index, mixed, shift);
    tcg_gen_andi_i64(index, index, TB_JMP_PAGE_MASK);
    tcg_gen_andi_i64(mixed, mixed, TB_JMP_ADDR_MASK);
    tcg_gen_or_i64(index, index, mixed);
    tcg_gen_shli_i64(index, index, ctz32(sizeof_field(CPUJumpCache, array[0])));
    tcg_gen_add_i64(index, index, load_field(tcg_env, CPU_OFFSET(tb_jmp_cache)));
    tcg_gen_trunc_i64_ptr(entry, index);
    tcg_gen_brcond_i64(TCG_COND_NE, load_field(entry, offsetof(CPUJumpCache, array[0].pc)), cpu_eip,
                       missed);
    tcg_gen_ld_ptr(block, entry, offsetof(CPUJumpCache, array[0].tb));
    tcg_gen_brcondi_ptr(TCG_COND_EQ, block, 0, missed);
    expect_field(block, offsetof(TranslationBlock, flags), s->base.tb->flags, missed);
    expect_field(block, offsetof(TranslationBlock, cflags), cflags, missed);
    tcg_gen_brcondi_i64(TCG_COND_NE, load_field(tcg_env, CPU_OFFSET(breakpoints.tqh_first)), 0,
                        missed);
    tcg_gen_ld_ptr(block, block, offsetof(TranslationBlock, tc.ptr));
    tcg_gen_goto_ptr(block);
    gen_set_label(missed);
}
