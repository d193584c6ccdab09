/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds an instruction's class and operands from QEMU's decoder. It is part of translate.c. */

#define OPCODE_GROUP_7     0x01
#define OPCODE_GROUP_15    0xae
#define OPCODE_SHIFT_BY_CL 0xd2 /* and the next */
#define MODRM_MWAIT        0xc9
#define MODRM_VMRUN        0xd8
#define MODRM_RDTSCP       0xf9

typedef struct Family {
    Class class;
    const X86GenFunc *members; /* ends with NULL */
    Signal branch;
    bool never_returns;
} Family;

#define MEMBERS(...) ((const X86GenFunc[]){__VA_ARGS__, NULL})
#define SIZES(name)  gen_##name##B, gen_##name##W, gen_##name##D
#define ORDERS(name) gen_##name##132Px, gen_##name##213Px, gen_##name##231Px
#define FUSED(name)  ORDERS(name), gen_##name##132Sx, gen_##name##213Sx, gen_##name##231Sx
#define WIDENINGS(name)                                                                            \
    gen_##name##BW, gen_##name##BD, gen_##name##BQ, gen_##name##WD, gen_##name##WQ, gen_##name##DQ

/* Any other is CLASS_VECTOR_ADD if it has a vector operand, and else CLASS_OTHER. */
static const Family families[] = {
    {CLASS_IF, MEMBERS(gen_Jcc), SIGNAL_CONDITIONAL_TAKEN},
    {CLASS_LOOP, MEMBERS(gen_JCXZ, gen_LOOP, gen_LOOPE, gen_LOOPNE), SIGNAL_CONDITIONAL_TAKEN},
    {CLASS_JUMP, MEMBERS(gen_JMP), SIGNAL_JUMP},
    {CLASS_JUMP, MEMBERS(gen_JMP_m), SIGNAL_INDIRECT_JUMP},
    {CLASS_JUMP, MEMBERS(gen_CALL), SIGNAL_CALL},
    {CLASS_JUMP, MEMBERS(gen_CALL_m), SIGNAL_INDIRECT_CALL},
    {CLASS_JUMP, MEMBERS(gen_RET), SIGNAL_RETURN},
    {CLASS_FAR,
     MEMBERS(gen_JMPF, gen_JMPF_m, gen_CALLF, gen_CALLF_m, gen_RETF, gen_SYSCALL, gen_SYSRET,
             gen_SYSENTER, gen_SYSEXIT),
     SIGNAL_FAR_BRANCH},
    {CLASS_INTERRUPT, MEMBERS(gen_IRET), SIGNAL_FAR_BRANCH},
    {CLASS_INTERRUPT, MEMBERS(gen_INT, gen_INT1, gen_INT3), SIGNAL_FAR_BRANCH, true},
    {CLASS_SYSTEM, MEMBERS(gen_HLT), NO_BRANCH, true},
    {CLASS_PAUSE, MEMBERS(gen_PAUSE), NO_BRANCH, true},
    {CLASS_PORT, MEMBERS(gen_IN, gen_OUT, gen_INS, gen_OUTS)},
    {CLASS_SYSTEM, MEMBERS(gen_CPUID, gen_WRMSR, gen_RDMSR)},
    {CLASS_READ_CLOCK, MEMBERS(gen_RDPMC, gen_RDTSC)},
    {CLASS_FENCE, MEMBERS(gen_MFENCE)},
    {CLASS_LIGHT_FENCE, MEMBERS(gen_LFENCE, gen_SFENCE)},

    {CLASS_MOVE, MEMBERS(gen_MOV)},
    {CLASS_EXTEND, MEMBERS(gen_CBW, gen_MOVBE)},
    {CLASS_STACK, MEMBERS(gen_PUSH, gen_POP, gen_LEAVE)},
    {CLASS_NOT, MEMBERS(gen_NOT)},
    {CLASS_ARITHMETIC, MEMBERS(gen_ADD, gen_SUB, gen_AND)},
    {CLASS_LOGIC, MEMBERS(gen_OR, gen_XOR, gen_NEG)},
    {CLASS_STEP, MEMBERS(gen_INC, gen_DEC)},
    {CLASS_CARRY, MEMBERS(gen_ADC, gen_SBB)},
    {CLASS_CARRY_ALONE, MEMBERS(gen_ADCX, gen_CMC)},
    {CLASS_OVERFLOW_ALONE, MEMBERS(gen_ADOX)},
    {CLASS_SET_CARRY, MEMBERS(gen_CLC, gen_STC)},
    {CLASS_SELECT, MEMBERS(gen_CMOVcc)},
    {CLASS_CONDITION, MEMBERS(gen_SETcc)},
    {CLASS_SIGN, MEMBERS(gen_CWD)},
    {CLASS_ADDRESS, MEMBERS(gen_LEA)},
    {CLASS_SHIFT, MEMBERS(gen_SHL, gen_SHR, gen_SAR, gen_ROL, gen_ROR, gen_BT)},
    {CLASS_QUIET_SHIFT, MEMBERS(gen_SHLX, gen_SHRX, gen_SARX, gen_RORX)},
    {CLASS_DOUBLE_SHIFT, MEMBERS(gen_SHLD, gen_SHRD)},
    {CLASS_ROTATE_CARRY, MEMBERS(gen_RCL, gen_RCR)},
    {CLASS_BIT_CHANGE, MEMBERS(gen_BTS, gen_BTR, gen_BTC)},
    {CLASS_SWAP_32, MEMBERS(gen_BSWAP)},
    {CLASS_EXCHANGE, MEMBERS(gen_XCHG)},
    {CLASS_EXCHANGE_ADD, MEMBERS(gen_XADD)},
    {CLASS_AND_NOT, MEMBERS(gen_ANDN)},
    {CLASS_LOWEST_BIT, MEMBERS(gen_BLSI, gen_BLSR, gen_BLSMSK)},
    {CLASS_ZERO_HIGH, MEMBERS(gen_BZHI)},
    {CLASS_EXTRACT_BITS, MEMBERS(gen_BEXTR)},
    {CLASS_COUNT_BITS, MEMBERS(gen_POPCNT, gen_LZCNT)},
    {CLASS_TRAILING_ZEROS, MEMBERS(gen_TZCNT)},
    {CLASS_SCAN_FORWARD, MEMBERS(gen_BSF)},
    {CLASS_SCAN_REVERSE, MEMBERS(gen_BSR)},
    {CLASS_DEPOSIT, MEMBERS(gen_PDEP, gen_PEXT, gen_CRC32)},
    {CLASS_MULTIPLY, MEMBERS(gen_IMUL3)},
    {CLASS_WIDE_MULTIPLY, MEMBERS(gen_MUL, gen_IMUL)},
    {CLASS_QUIET_MULTIPLY, MEMBERS(gen_MULX)},
    {CLASS_DIVIDE_32, MEMBERS(gen_DIV, gen_IDIV)},
    {CLASS_REPEAT, MEMBERS(gen_MOVS, gen_STOS, gen_LODS, gen_SCAS, gen_CMPS)},
    {CLASS_X87, MEMBERS(gen_x87)},

    {CLASS_NOP, MEMBERS(gen_VZEROUPPER)},
    {CLASS_VECTOR_MOVE, MEMBERS(gen_MOVDQ, gen_MOVQ, gen_VMOVSS_ld, gen_VMOVSS_st, gen_VMOVSD_ld,
                                gen_VMOVLPx_st, gen_VMOVHPx_st, gen_VBROADCASTx128)},
    {CLASS_VECTOR_COMPARE, MEMBERS(SIZES(PCMPEQ), gen_PCMPEQQ, SIZES(PCMPGT), SIZES(PMAXS),
                                   SIZES(PMAXU), SIZES(PMINS), SIZES(PMINU))},
    {CLASS_VECTOR_COMPARE_64, MEMBERS(gen_PCMPGTQ)},
    {CLASS_VECTOR_SATURATE,
     MEMBERS(gen_PADDSB, gen_PADDSW, gen_PADDUSB, gen_PADDUSW, gen_PSUBSB, gen_PSUBSW, gen_PSUBUSB,
             gen_PSUBUSW, gen_PAVGB, gen_PAVGW, SIZES(PABS), SIZES(PSIGN))},
    {CLASS_VECTOR_MULTIPLY, MEMBERS(gen_PMULLW, gen_PMULHW, gen_PMULHUW, gen_PMULHRSW, gen_PMULUDQ,
                                    gen_PMULDQ, gen_PMADDWD, gen_PMADDUBSW)},
    {CLASS_VECTOR_MULTIPLY_32, MEMBERS(gen_PMULLD)},
    {CLASS_VECTOR_DIFFERENCES, MEMBERS(gen_PSADBW, gen_VMPSADBW, gen_VPHMINPOSUW)},
    {CLASS_VECTOR_SHIFT,
     MEMBERS(gen_PSLLW_i, gen_PSLLD_i, gen_PSLLQ_i, gen_PSRLW_i, gen_PSRLD_i, gen_PSRLQ_i,
             gen_PSRAW_i, gen_PSRAD_i, gen_VPSLLV, gen_VPSRLV, gen_VPSRAV)},
    {CLASS_VECTOR_SHIFT_BY, MEMBERS(gen_PSLLW_r, gen_PSLLD_r, gen_PSLLQ_r, gen_PSRLW_r, gen_PSRLD_r,
                                    gen_PSRLQ_r, gen_PSRAW_r, gen_PSRAD_r)},
    {CLASS_VECTOR_HORIZONTAL,
     MEMBERS(gen_PHADDW, gen_PHADDSW, gen_PHADDD, gen_PHSUBW, gen_PHSUBSW, gen_PHSUBD)},
    {CLASS_VECTOR_TEST, MEMBERS(gen_VPTEST, gen_VTESTPS, gen_VTESTPD)},
    {CLASS_SHUFFLE,
     MEMBERS(gen_PSHUFB, gen_PSHUFW, gen_PSHUFD, gen_PSHUFHW, gen_PSHUFLW, gen_VSHUF, gen_PALIGNR,
             gen_PSLLDQ_i, gen_PSRLDQ_i, gen_PUNPCKLBW, gen_PUNPCKLWD, gen_PUNPCKLDQ,
             gen_PUNPCKLQDQ, gen_PUNPCKHBW, gen_PUNPCKHWD, gen_PUNPCKHDQ, gen_PUNPCKHQDQ,
             gen_PACKSSWB, gen_PACKSSDW, gen_PACKUSWB, gen_VPACKUSDW, gen_VUNPCKLPx, gen_VUNPCKHPx,
             gen_VPERMILPS, gen_VPERMILPD, gen_VPERMILPS_i, gen_VPERMILPD_i, gen_VPBLENDW,
             gen_VMOVSS, gen_VMOVLPx, gen_VMOVHPx, gen_VMOVHLPS, gen_VMOVLHPS, gen_VMOVLPx_ld,
             gen_VMOVHPx_ld, gen_VINSERTPS_r, gen_VINSERTPS_m)},
    {CLASS_SPREAD, MEMBERS(gen_VMOVSLDUP, gen_VMOVSHDUP, gen_VMOVDDUP)},
    {CLASS_SPREAD_OVER_LANES, MEMBERS(SIZES(VPBROADCAST), gen_VPBROADCASTQ)},
    {CLASS_WIDEN_OVER_LANES, MEMBERS(WIDENINGS(VPMOVSX), WIDENINGS(VPMOVZX))},
    {CLASS_MOVE_LANE, MEMBERS(gen_VPERM2x128, gen_VINSERTx128, gen_VEXTRACTx128)},
    {CLASS_PERMUTE, MEMBERS(gen_VPERMD, gen_VPERMQ)},
    {CLASS_BLEND, MEMBERS(gen_VBLENDPS, gen_VBLENDPD)},
    {CLASS_BLEND_BY, MEMBERS(gen_BLENDVPS, gen_BLENDVPD, gen_PBLENDVB, gen_VBLENDVPS, gen_VBLENDVPD,
                             gen_VPBLENDVB)},
    {CLASS_TO_INTEGER, MEMBERS(gen_MOVD_from, gen_PMOVMSKB, gen_MOVMSK)},
    {CLASS_FROM_INTEGER, MEMBERS(gen_MOVD_to)},
    {CLASS_EXTRACT, MEMBERS(gen_PEXTRB, gen_PEXTRW, gen_PEXTR, gen_VEXTRACTPS)},
    {CLASS_INSERT, MEMBERS(gen_PINSRB, gen_PINSRW, gen_PINSR)},
    {CLASS_GATHER, MEMBERS(gen_VPGATHERD, gen_VPGATHERQ)},
    {CLASS_TEXT_COMPARE, MEMBERS(gen_PCMPESTRI, gen_PCMPESTRM, gen_PCMPISTRI, gen_PCMPISTRM)},
    {CLASS_CIPHER, MEMBERS(gen_VAESENC, gen_VAESENCLAST, gen_VAESDEC, gen_VAESDECLAST, gen_VAESIMC,
                           gen_VAESKEYGEN)},
    {CLASS_CARRYLESS, MEMBERS(gen_PCLMULQDQ, gen_SHA1RNDS4, gen_SHA256RNDS2)},

    {CLASS_FLOAT_ADD,
     MEMBERS(gen_VADD, gen_VSUB, gen_VADDSUB, gen_VCVTDQ2PS, gen_VCVTPS2DQ, gen_VCVTTPS2DQ)},
    {CLASS_FLOAT_MULTIPLY, MEMBERS(gen_VMUL)},
    {CLASS_FLOAT_FUSED, MEMBERS(FUSED(VFMADD), FUSED(VFMSUB), FUSED(VFNMADD), FUSED(VFNMSUB),
                                ORDERS(VFMADDSUB), ORDERS(VFMSUBADD))},
    {CLASS_FLOAT_COMPARE, MEMBERS(gen_VMIN, gen_VMAX, gen_VCMP)},
    {CLASS_FLOAT_TEST, MEMBERS(gen_VCOMI, gen_VUCOMI)},
    {CLASS_FLOAT_HORIZONTAL, MEMBERS(gen_VHADD, gen_VHSUB)},
    {CLASS_FLOAT_DOT, MEMBERS(gen_VDDPS, gen_VDDPD)},
    {CLASS_FLOAT_ESTIMATE, MEMBERS(gen_VRCP, gen_VRSQRT)},
    {CLASS_FLOAT_ROUND, MEMBERS(gen_VROUNDPS, gen_VROUNDPD, gen_VROUNDSS, gen_VROUNDSD)},
    {CLASS_FLOAT_RESIZE,
     MEMBERS(gen_VCVTPS2PD, gen_VCVTPD2PS, gen_VCVTSS2SD, gen_VCVTSD2SS, gen_VCVTDQ2PD,
             gen_VCVTPD2DQ, gen_VCVTTPD2DQ, gen_VCVTPH2PS, gen_VCVTPS2PH)},
    {CLASS_FLOAT_FROM_INTEGER, MEMBERS(gen_VCVTSI2Sx)},
    {CLASS_FLOAT_TO_INTEGER, MEMBERS(gen_VCVTSx2SI, gen_VCVTTSx2SI)},
    {CLASS_DIVIDE_SINGLE, MEMBERS(gen_VDIV)},
    {CLASS_ROOT_SINGLE, MEMBERS(gen_VSQRT)},
};

static GHashTable *family_by_member;

static void classify_init(void)
{
    family_by_member = g_hash_table_new(NULL, NULL);
    for (const Family *family = families; family < families + ARRAY_SIZE(families); family++) {
        for (const X86GenFunc *member = family->members; *member; member++) {
            g_hash_table_insert(family_by_member, *member, (void *)family);
        }
    }
}

static bool is_vector(const X86DecodedOp *operand)
{
    return operand->unit == X86_OP_SSE || operand->unit == X86_OP_MMX;
}

static bool is_system_register(const X86DecodedOp *operand)
{
    return operand->unit == X86_OP_SEG || operand->unit == X86_OP_CR || operand->unit == X86_OP_DR;
}

static Value value_of(const DisasContext *s, const X86DecodedOp *operand)
{
    if (operand->has_ea) {
        return VALUE_NONE;
    }
    if (is_vector(operand)) {
        return (operand->unit == X86_OP_SSE ? VALUE_VECTOR : VALUE_MMX) + operand->n;
    }
    if (operand->unit != X86_OP_INT) {
        return VALUE_NONE;
    }
    return operand->ot == MO_8 && !REX_PREFIX(s) ? operand->n & 3 : operand->n;
}

/* The result is then the same whatever the register held. */
static bool is_zero_idiom(const DisasContext *s, const X86DecodedInsn *decode)
{
    static const X86GenFunc idioms[] = {gen_XOR,     gen_SUB,   gen_PXOR,
                                        SIZES(PSUB), gen_PSUBQ, SIZES(PCMPGT)};
    Value first = value_of(s, &decode->op[1]);

    if (first == VALUE_NONE || first != value_of(s, &decode->op[2]) || decode->op[0].ot < MO_32) {
        return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(idioms); i++) {
        if (idioms[i] == decode->e.gen) {
            return true;
        }
    }
    return false;
}

/* QEMU has one function for all moves between integers, and for every kind of NOP. */
static Class class_of_move(const X86DecodedInsn *decode)
{
    const X86DecodedOp *to = &decode->op[0], *from = &decode->op[1];

    if (to->unit == X86_OP_SKIP) {
        return decode->b == OPCODE_GROUP_15 ? CLASS_FLUSH : CLASS_NOP;
    }
    if (to->ot < MO_32 && !to->has_ea) {
        return CLASS_NOT; /* it merges into the register */
    }
    if (from->unit == X86_OP_IMM) {
        return CLASS_CONSTANT;
    }
    return from->ot < to->ot ? CLASS_EXTEND : CLASS_MOVE;
}

/* Within a family, by the operands. */
static Class refine(const DisasContext *s, const X86DecodedInsn *decode, Class class)
{
    bool is_double = s->prefix & (PREFIX_DATA | PREFIX_REPNZ);

    switch (class) {
    case CLASS_MOVE:
        return class_of_move(decode);
    case CLASS_ADDRESS:
        return decode->mem.index >= 0 && decode->mem.scale ? CLASS_SCALED_ADDRESS : class;
    case CLASS_SHIFT:
        return (decode->b & ~1) == OPCODE_SHIFT_BY_CL ? CLASS_SHIFT_BY_CL : class;
    case CLASS_SWAP_32:
        return decode->op[0].ot == MO_64 ? CLASS_SWAP_64 : class;
    case CLASS_DIVIDE_32:
        return decode->op[1].ot == MO_64 ? CLASS_DIVIDE_64 : class;
    case CLASS_REPEAT:
        return s->prefix & (PREFIX_REPZ | PREFIX_REPNZ) ? class : CLASS_OTHER;
    case CLASS_SPREAD_OVER_LANES:
        return s->vex_l ? class : CLASS_SPREAD;
    case CLASS_WIDEN_OVER_LANES:
        return s->vex_l ? class : CLASS_SHUFFLE;
    case CLASS_DIVIDE_SINGLE:
        return is_double ? CLASS_DIVIDE_DOUBLE : class;
    case CLASS_ROOT_SINGLE:
        return is_double ? CLASS_ROOT_DOUBLE : class;
    default:
        return is_zero_idiom(s, decode) ? CLASS_ZERO : class;
    }
}

static void classify_unlisted(const DisasContext *s, const X86DecodedInsn *decode,
                              Instruction *instruction)
{
    bool is_group_7 = decode->e.gen == gen_multi0F && decode->b == OPCODE_GROUP_7;

    instruction->class = CLASS_OTHER;
    if (is_vector(&decode->op[0]) || is_vector(&decode->op[1]) || is_vector(&decode->op[2])) {
        instruction->class = is_zero_idiom(s, decode) ? CLASS_ZERO : CLASS_VECTOR_ADD;
    } else if (is_group_7 && s->modrm == MODRM_RDTSCP) {
        instruction->class = CLASS_READ_CLOCK;
    } else if (is_group_7 && CPL(s) == 0 &&
               ((s->modrm == MODRM_VMRUN && SVME(s)) ||
                (s->modrm == MODRM_MWAIT && (s->cpuid_ext_features & CPUID_EXT_MONITOR)))) {
        instruction->class = CLASS_PAUSE;
        instruction->never_returns = true;
    }
}

static Instruction classify(const DisasContext *s, const X86DecodedInsn *decode)
{
    const Family *family = g_hash_table_lookup(family_by_member, decode->e.gen);
    Instruction instruction = {.address = s->base.pc_next, .next_address = s->pc};

    if (s->prefix & PREFIX_LOCK) {
        instruction.class = CLASS_LOCKED;
    } else if (is_system_register(&decode->op[0]) || is_system_register(&decode->op[1])) {
        instruction.class = CLASS_OTHER;
    } else if (family) {
        instruction.class = refine(s, decode, family->class);
        instruction.branch = family->branch;
        instruction.displacement = decode->immediate;
        instruction.never_returns = family->never_returns;
    } else {
        classify_unlisted(s, decode, &instruction);
    }
    return instruction;
}

static void add_source(Instruction *instruction, Value value)
{
    if (value != VALUE_NONE && instruction->source_count < ARRAY_SIZE(instruction->sources)) {
        instruction->sources[instruction->source_count++] = value;
    }
}

static void add_result(Instruction *instruction, Value value)
{
    if (value != VALUE_NONE && instruction->result_count < ARRAY_SIZE(instruction->results)) {
        instruction->results[instruction->result_count++] = value;
    }
}

static bool tests_carry(const X86DecodedInsn *decode)
{
    unsigned condition = decode->b >> 1 & 7;

    return condition == JCC_B || condition == JCC_BE;
}

/* QEMU gives the conversions of whole vectors their destination as a source, like SHA's rounds. */
static bool ignores_first_source(const X86DecodedInsn *decode, Class class)
{
    return is_vector(&decode->op[0]) && decode->e.op1 == X86_TYPE_2op &&
           (class == CLASS_FLOAT_ADD || class == CLASS_FLOAT_RESIZE);
}

static void add_implied_operands(const DisasContext *s, const X86DecodedInsn *decode,
                                 Instruction *instruction)
{
    switch (instruction->class) {
    case CLASS_DIVIDE_32:
    case CLASS_DIVIDE_64:
        add_source(instruction, R_EAX);
        add_source(instruction, R_EDX);
        /* fall through */
    case CLASS_WIDE_MULTIPLY:
        add_result(instruction, R_EAX);
        add_result(instruction, R_EDX);
        break;
    case CLASS_QUIET_MULTIPLY:
        add_result(instruction, s->vex_v);
        break;
    case CLASS_EXCHANGE:
    case CLASS_EXCHANGE_ADD:
        add_result(instruction, value_of(s, &decode->op[2]));
        break;
    case CLASS_ADDRESS:
    case CLASS_SCALED_ADDRESS:
        add_source(instruction, instruction->address_parts[0]);
        add_source(instruction, instruction->address_parts[1]);
        break;
    case CLASS_ZERO:
        instruction->source_count = 0;
        if (!is_vector(&decode->op[0])) {
            add_result(instruction, VALUE_FLAGS);
            add_result(instruction, VALUE_CARRY);
        }
        break;
    case CLASS_IF:
    case CLASS_SELECT:
    case CLASS_CONDITION:
        add_source(instruction, tests_carry(decode) ? VALUE_CARRY : VALUE_NONE);
        break;
    case CLASS_STACK:
        add_result(instruction, decode->e.gen == gen_LEAVE ? R_EBP : VALUE_NONE);
        break;
    default:
        break;
    }
}

/* PUSH, POP, CALL and RET keep RSP up to date without waiting for each other. */
static void find_operands(const DisasContext *s, const X86DecodedInsn *decode,
                          Instruction *instruction)
{
    const X86DecodedOp *result = &decode->op[0];
    bool has_address = result->has_ea || decode->op[1].has_ea || decode->op[2].has_ea;

    instruction->address_parts[0] = has_address ? VALUE_NONE : R_ESP;
    instruction->address_parts[1] = VALUE_NONE;
    if (has_address && decode->mem.base >= 0) {
        instruction->address_parts[0] = decode->mem.base;
    }
    if (has_address && decode->mem.index >= 0) {
        instruction->address_parts[1] = decode->mem.index;
    }
    if (is_vector(result) || is_vector(&decode->op[1]) || is_vector(&decode->op[2])) {
        bool is_scalar = s->prefix & (PREFIX_REPZ | PREFIX_REPNZ) && decode->e.gen != gen_MOVDQ;

        instruction->vector_bytes = is_scalar ? 8 : 16 << s->vex_l;
    }
    if (class_traits(instruction->class) & READS_RESULT ||
        (result->unit == X86_OP_INT && result->ot < MO_32)) {
        add_source(instruction, value_of(s, result));
    }
    if (!ignores_first_source(decode, instruction->class)) {
        add_source(instruction, value_of(s, &decode->op[1]));
    }
    add_source(instruction, value_of(s, &decode->op[2]));
    add_result(instruction, value_of(s, result));
    add_implied_operands(s, decode, instruction);
}
