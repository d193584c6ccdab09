/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds the model's bookkeeping to translated code. It is part of QEMU's translate.c, whose private
 * functions it needs. An instruction is counted at its end, so one that faults never is.
 */

/* A PMI waits for the end of a block, so this bounds the skid. */
#define LONGEST_WATCHED_BLOCK 32

#define PMU_OFFSET(field) (offsetof(PmuCPU, pmu.field) - offsetof(PmuCPU, parent.env))

#define OPCODE_INVD      0x08
#define OPCODE_WBINVD    0x09
#define OPCODE_GROUP_7   0x01
#define OPCODE_GROUP_15  0xae
#define MODRM_MWAIT      0xc9
#define MODRM_VMRUN      0xd8
#define MODRM_RDTSCP     0xf9
#define GROUP_15_CLFLUSH 7

#define NO_BRANCH SIGNAL_INSTRUCTION

typedef struct InstructionClass {
    X86GenFunc generate;
    unsigned slots;
    Signal branch;      /* when taken */
    bool never_returns; /* its helper leaves the block, so it is counted beforehand */
} InstructionClass;

/*
 * Port I/O and PAUSE cost about what they take the emulator in real time, which keeps a deadline
 * that the guest measures with the TSC near its meaning.
 */
static const InstructionClass classes[] = {
    {gen_Jcc, 1, SIGNAL_CONDITIONAL_TAKEN},
    {gen_JCXZ, 1, SIGNAL_CONDITIONAL_TAKEN},
    {gen_LOOP, CYCLES(4), SIGNAL_CONDITIONAL_TAKEN},
    {gen_LOOPE, CYCLES(4), SIGNAL_CONDITIONAL_TAKEN},
    {gen_LOOPNE, CYCLES(4), SIGNAL_CONDITIONAL_TAKEN},
    {gen_JMP, 1, SIGNAL_JUMP},
    {gen_JMP_m, 1, SIGNAL_INDIRECT_JUMP},
    {gen_CALL, 1, SIGNAL_CALL},
    {gen_CALL_m, 1, SIGNAL_INDIRECT_CALL},
    {gen_RET, 1, SIGNAL_RETURN},
    {gen_JMPF, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_JMPF_m, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_CALLF, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_CALLF_m, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_RETF, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_SYSCALL, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_SYSRET, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_SYSENTER, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_SYSEXIT, CYCLES(40), SIGNAL_FAR_BRANCH},
    {gen_IRET, CYCLES(200), SIGNAL_FAR_BRANCH},
    {gen_INT, CYCLES(200), SIGNAL_FAR_BRANCH, true},
    {gen_INT1, CYCLES(200), SIGNAL_FAR_BRANCH, true},
    {gen_INT3, CYCLES(200), SIGNAL_FAR_BRANCH, true},
    {gen_HLT, CYCLES(100), NO_BRANCH, true},
    {gen_PAUSE, CYCLES(500), NO_BRANCH, true},
    {gen_IN, CYCLES(1000)},
    {gen_OUT, CYCLES(1000)},
    {gen_INS, CYCLES(1000)},
    {gen_OUTS, CYCLES(1000)},
    {gen_CPUID, CYCLES(100)},
    {gen_WRMSR, CYCLES(100)},
    {gen_RDMSR, CYCLES(80)},
    {gen_RDPMC, CYCLES(30)},
    {gen_RDTSC, CYCLES(30)},
    {gen_MFENCE, CYCLES(30)},
    {gen_LFENCE, CYCLES(4)},
    {gen_SFENCE, CYCLES(4)},
    {gen_DIV, CYCLES(25)},
    {gen_IDIV, CYCLES(25)},
    {gen_MUL, CYCLES(3)},
    {gen_MULX, CYCLES(3)},
    {gen_IMUL, CYCLES(3)},
    {gen_IMUL3, CYCLES(3)},
    {gen_x87, CYCLES(3)},
    {gen_VDIV, CYCLES(12)},
    {gen_VSQRT, CYCLES(16)},
};

static const InstructionClass simple_class = {.slots = 1};
static const InstructionClass locked_class = {.slots = CYCLES(18)};
static const InstructionClass flush_class = {.slots = CYCLES(50)};
static const InstructionClass rdtscp_class = {.slots = CYCLES(36)};
static const InstructionClass leaving_class = {.slots = CYCLES(500), .never_returns = true};

static TCGv_i64 pmu_instructions, pmu_issued;

static void instrument_init(void)
{
    pmu_instructions = tcg_global_mem_new_i64(tcg_env, PMU_OFFSET(instructions), "instructions");
    pmu_issued = tcg_global_mem_new_i64(tcg_env, PMU_OFFSET(issued), "issued");
}

static bool is_watched(const DisasContext *s)
{
    return s->flags & HF_PMU_WATCHED_MASK;
}

static void instrument_block(DisasContext *s)
{
    s->pmu.class = NULL;
    if (!is_watched(s)) {
        return;
    }
    TCGv_i64 now = tcg_temp_new_i64();
    TCGv_i64 deadline = tcg_temp_new_i64();
    TCGLabel *early = gen_new_label();

    s->base.max_insns = MIN(s->base.max_insns, LONGEST_WATCHED_BLOCK);
    tcg_gen_ld_i64(now, tcg_env, PMU_OFFSET(stalled));
    tcg_gen_add_i64(now, now, pmu_issued);
    tcg_gen_ld_i64(deadline, tcg_env, PMU_OFFSET(deadline[context_of(s->flags)]));
    tcg_gen_brcond_i64(TCG_COND_LTU, now, deadline, early);
    gen_helper_pmu_deadline(tcg_env);
    gen_set_label(early);
}

static void instrument_access(DisasContext *s, TCGv operand, TCGv address, bool is_store)
{
    if (s->vex_l && operand == s->tmp0) {
        return; /* the upper half of a 256-bit access */
    }
    tcg_gen_addi_i64(pmu_issued, pmu_issued, 1);
    if (is_watched(s)) {
        (is_store ? gen_helper_pmu_store : gen_helper_pmu_load)(tcg_env, address);
    }
}

static void retire(DisasContext *s, Signal branch)
{
    const InstructionClass *class = s->pmu.class;
    bool is_taken = branch != NO_BRANCH && branch != SIGNAL_NOT_TAKEN;

    tcg_gen_addi_i64(pmu_issued, pmu_issued, class->slots + (is_taken ? TAKEN_BRANCH_BUBBLE : 0));
    /* The WRMSR that starts a counter is the first instruction that it counts. */
    if (is_watched(s) || class->generate == gen_WRMSR) {
        tcg_gen_addi_i64(pmu_instructions, pmu_instructions, 1);
    }
    if (is_watched(s) && branch != NO_BRANCH) {
        gen_helper_pmu_branch(tcg_env, tcg_constant_i32(branch), s->pmu.next_address, cpu_eip);
    }
}

static const InstructionClass *classify(const DisasContext *s, const X86DecodedInsn *decode)
{
    if (s->prefix & PREFIX_LOCK) {
        return &locked_class;
    }
    if (decode->e.gen == gen_NOP && decode->b == OPCODE_GROUP_15) {
        return &flush_class;
    }
    if (decode->e.gen == gen_multi0F && decode->b == OPCODE_GROUP_7) {
        if (s->modrm == MODRM_RDTSCP) {
            return &rdtscp_class;
        }
        if (CPL(s) == 0 &&
            ((s->modrm == MODRM_VMRUN && SVME(s)) ||
             (s->modrm == MODRM_MWAIT && (s->cpuid_ext_features & CPUID_EXT_MONITOR)))) {
            return &leaving_class;
        }
    }
    for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
        if (classes[i].generate == decode->e.gen) {
            return &classes[i];
        }
    }
    return &simple_class;
}

/* The instruction has passed the decoder's checks, and s->A0 holds its memory operand if any. */
static void instrument_begin(DisasContext *s, const X86DecodedInsn *decode)
{
    s->pmu.class = classify(s, decode);
    if (is_watched(s) && s->pmu.class->branch != NO_BRANCH) {
        s->pmu.next_address = eip_next_tl(s);
    }
    if (s->pmu.class == &flush_class && extract32(s->modrm, 3, 3) == GROUP_15_CLFLUSH) {
        gen_helper_pmu_flush_line(tcg_env, s->A0);
    }
    if (decode->e.gen == gen_NOP && (decode->b == OPCODE_INVD || decode->b == OPCODE_WBINVD)) {
        gen_helper_pmu_flush_all(tcg_env);
    }
    if (decode->op[0].unit == X86_OP_CR && decode->op[0].n == 3) {
        gen_helper_pmu_flush_tlb(tcg_env);
    }
    if (s->pmu.class->never_returns) {
        retire(s, s->pmu.class->branch);
    }
}

static void instrument_exit(DisasContext *s, int exit)
{
    if (!s->pmu.class) {
        return;
    }
    bool is_branch = s->pmu.class->branch != NO_BRANCH;

    if (is_branch) {
        retire(s, exit == 0 ? s->pmu.class->branch : SIGNAL_NOT_TAKEN);
    } else if (exit == 1) {
        retire(s, NO_BRANCH); /* a REP string, which takes exit 0 while it has more to do */
    }
}

static void instrument_end(DisasContext *s)
{
    if (s->base.is_jmp != DISAS_NORETURN) {
        if (s->pmu.class == &locked_class) {
            instrument_access(s, s->A0, s->A0, false);
            instrument_access(s, s->A0, s->A0, true);
        }
        retire(s, s->pmu.class->branch);
    }
    s->pmu.class = NULL;
}
