#include "kernel/check/lbr_stack.h"

#include "arch/guard.h"
#include "kernel/check/cores.h"

#define MSR_LASTBRANCH_FROM_OLD 0x40
#define MSR_LASTBRANCH_TO_OLD   0x60
#define MSR_LBR_SELECT          0x1c8
#define MSR_LASTBRANCH_TOS      0x1c9
#define IA32_DEBUGCTL           0x1d9
#define MSR_LASTBRANCH_FROM     0x680
#define MSR_LASTBRANCH_TO       0x6c0
#define IA32_LBR_CTL            0x14ce
#define IA32_LBR_DEPTH          0x14cf
#define IA32_LBR_FROM_IP        0x1500
#define IA32_LBR_TO_IP          0x1600
#define AMD_LBR_SELECT          0xc000010e
#define AMD_DEBUG_EXTN_CONFIG   0xc000010f
#define AMD_LBR_FROM            0xc0010300
#define AMD_LBR_TO              0xc0010301

#define LEAF_7_EDX_ARCH_LBR    BIT(19)
#define LEAF_1C_EBX_RINGS      BIT(0)
#define LEAF_1C_EBX_KINDS      BIT(1)
#define LEAF_1C_EBX_CALL_STACK BIT(2)
#define AMD_EAX_LBR_V2         BIT(1)
#define AMD_EAX_FREEZE         BIT(2)
#define LAST_LEGACY_FORMAT     7
#define OLD_ADDRESS_DEPTH      8

#define DEBUGCTL_LBR         BIT(0)
#define DEBUGCTL_FREEZE_LBRS BIT(11)
#define STATUS_LBR_FROZEN    BIT(58)
#define AMD_LBR_V2_ENABLE    BIT(6)
#define AMD_TO_ERRONEOUS     BIT(61) /* erratum 1452 */
#define AMD_TO_VALID         BIT(63)

/* In the legacy and AMD's filter, a set bit leaves such branches out. */
#define SELECT_RING_0      BIT(0)
#define SELECT_CONDITIONAL BIT(2)
#define SELECT_JUMPS       (BIT(6) | BIT(7) | BIT(8)) /* indirect, relative and far */
#define SELECT_CALL_STACK  BIT(9)

#define CTL_ENABLE      BIT(0)
#define CTL_OS          BIT(1)
#define CTL_USR         BIT(2)
#define CTL_CALL_STACK  BIT(3)
#define CTL_CONDITIONAL BIT(16)
#define CTL_CALLS       (BIT(19) | BIT(20) | BIT(21)) /* and returns */
#define CTL_KINDS       (UINT64_C(0x7f) << 16)

#define FILTERS      (BIT(LBR_NO_CONDITIONAL) | BIT(LBR_NO_RING_0))
#define UP_TO_FREEZE (FILTERS | BIT(LBR_FREEZING))
#define EVERY_MODE   (UP_TO_FREEZE | BIT(LBR_CALL_STACK))

static const struct {
    uint64_t select, control;
} modes[LBR_MODES] = {
    [LBR_ALL] = {0, CTL_OS | CTL_USR | CTL_KINDS},
    [LBR_NO_CONDITIONAL] = {SELECT_CONDITIONAL, CTL_OS | CTL_USR | (CTL_KINDS & ~CTL_CONDITIONAL)},
    [LBR_NO_RING_0] = {SELECT_RING_0, CTL_USR | CTL_KINDS},
    [LBR_CALL_STACK] = {SELECT_CONDITIONAL | SELECT_JUMPS | SELECT_CALL_STACK,
                        CTL_OS | CTL_USR | CTL_CALLS | CTL_CALL_STACK},
    [LBR_FREEZING] = {0, CTL_OS | CTL_USR | CTL_KINDS},
};

/* Family 6, by Linux's arch/x86/events/intel/core.c. Each list of models ends with 0. */
static const struct {
    uint8_t depth, modes, models[20];
} legacy_cores[] = {
    /* Core 2 */
    {4, BIT(LBR_FREEZING), {0x0f, 0x16, 0x17, 0x1d}},
    /* Bonnell and Saltwell, of which early steppings cannot freeze */
    {8, 0, {0x1c, 0x26, 0x27, 0x35, 0x36}},
    /* Silvermont and Airmont */
    {8, UP_TO_FREEZE, {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75}},
    /* Nehalem to Ivy Bridge */
    {16, UP_TO_FREEZE, {0x1a, 0x1e, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d, 0x3a, 0x3e}},
    /* Haswell and Broadwell */
    {16, EVERY_MODE, {0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}},
    /* Goldmont to Tremont */
    {32, EVERY_MODE, {0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c}},
    /* Skylake to Rocket Lake */
    {32,
     EVERY_MODE,
     {0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6, 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}},
};

/* One CPU is checked at a time. */
static struct stack {
    enum {
        LEGACY,
        ARCHITECTURAL,
        AMD,
    } kind;
    unsigned depth, modes;
    uint32_t from_msr, to_msr, stride;
    uint32_t control_msr, select_msr; /* the second is 0 if there is none */
    uint64_t enable, filter_bits;     /* in the first */
    uint64_t saved_control, saved_select, saved_debug_control;
} stack;

static void find_legacy(const struct tested_pmu *pmu)
{
    unsigned format = pmu->capabilities & 0x3f;

    /* A hypervisor that offers no records shows format 0. */
    if (pmu->family != 6 || format == 0 || format > LAST_LEGACY_FORMAT)
        return;
    for (unsigned i = 0; i < COUNT_OF(legacy_cores); i++) {
        bool is_old = legacy_cores[i].depth <= OLD_ADDRESS_DEPTH;

        if (!cores_include(legacy_cores[i].models, pmu))
            continue;
        stack = (struct stack){
            .kind = LEGACY,
            .depth = legacy_cores[i].depth,
            .modes = legacy_cores[i].modes,
            .from_msr = is_old ? MSR_LASTBRANCH_FROM_OLD : MSR_LASTBRANCH_FROM,
            .to_msr = is_old ? MSR_LASTBRANCH_TO_OLD : MSR_LASTBRANCH_TO,
            .stride = 1,
            .control_msr = IA32_DEBUGCTL,
            .select_msr = legacy_cores[i].modes & FILTERS ? MSR_LBR_SELECT : 0,
            .enable = DEBUGCTL_LBR,
        };
    }
}

static void find_architectural(void)
{
    const uint32_t all = LEAF_1C_EBX_RINGS | LEAF_1C_EBX_KINDS | LEAF_1C_EBX_CALL_STACK;
    uint32_t filters = cpuid_checked(0x1c, 0).ebx;
    bool has_rings = filters & LEAF_1C_EBX_RINGS, has_kinds = filters & LEAF_1C_EBX_KINDS;

    stack = (struct stack){
        .kind = ARCHITECTURAL,
        .depth = min_u64(rdmsr(IA32_LBR_DEPTH), LBR_MAX_DEPTH),
        .modes = BIT(LBR_FREEZING) | (has_rings ? BIT(LBR_NO_RING_0) : 0) |
                 (has_kinds ? BIT(LBR_NO_CONDITIONAL) : 0) |
                 ((filters & all) == all ? BIT(LBR_CALL_STACK) : 0),
        .from_msr = IA32_LBR_FROM_IP,
        .to_msr = IA32_LBR_TO_IP,
        .stride = 1,
        .control_msr = IA32_LBR_CTL,
        .enable = CTL_ENABLE,
        .filter_bits = (has_rings ? CTL_OS | CTL_USR : 0) | (has_kinds ? CTL_KINDS : 0) |
                       (filters & LEAF_1C_EBX_CALL_STACK ? CTL_CALL_STACK : 0),
    };
}

static void find_amd(const struct tested_pmu *pmu)
{
    stack = (struct stack){
        .kind = AMD,
        .depth = pmu->leaf.ebx >> 4 & 0x3f,
        .modes = pmu->leaf.eax & AMD_EAX_FREEZE ? UP_TO_FREEZE : FILTERS,
        .from_msr = AMD_LBR_FROM,
        .to_msr = AMD_LBR_TO,
        .stride = 2,
        .control_msr = AMD_DEBUG_EXTN_CONFIG,
        .select_msr = AMD_LBR_SELECT,
        .enable = AMD_LBR_V2_ENABLE,
    };
}

static const char *open(const struct tested_pmu *pmu)
{
    stack = (struct stack){0};
    if (tested_pmu_has(pmu, HAS_AMD | HAS_GLOBAL) && pmu->leaf.eax & AMD_EAX_LBR_V2)
        find_amd(pmu);
    else if (tested_pmu_has(pmu, HAS_INTEL) && cpuid_checked(7, 0).edx & LEAF_7_EDX_ARCH_LBR)
        find_architectural();
    else if (tested_pmu_has(pmu, HAS_INTEL))
        find_legacy(pmu);
    if (!stack.depth)
        return "last branch records";
    if (!tested_pmu_has(pmu, HAS_GLOBAL))
        stack.modes &= ~BIT(LBR_FREEZING);
    stack.saved_control = rdmsr(stack.control_msr);
    stack.saved_select = stack.select_msr ? rdmsr(stack.select_msr) : 0;
    stack.saved_debug_control = rdmsr(IA32_DEBUGCTL);
    return stack.saved_control & stack.enable ? "branch records, which were already in use" : NULL;
}

/* Before Intel's version 4, a PMI clears the enable bit instead. */
static void thaw(const struct tested_pmu *pmu)
{
    if (lbr_has_mode(LBR_FREEZING) && (stack.kind == AMD || tested_pmu_has(pmu, HAS_VERSION_4)))
        msr_try_write(pmu->status_clear_msr, STATUS_LBR_FROZEN);
}

static void close(const struct tested_pmu *pmu)
{
    tested_pmu_reset(pmu);
    msr_try_write(stack.control_msr, stack.saved_control);
    msr_try_write(IA32_DEBUGCTL, stack.saved_debug_control);
    if (stack.select_msr)
        msr_try_write(stack.select_msr, stack.saved_select);
    thaw(pmu);
}

const struct facility lbr_facility = {open, close};

unsigned lbr_depth(void)
{
    return stack.depth;
}

bool lbr_has_mode(enum lbr_mode mode)
{
    return mode == LBR_ALL || stack.modes & BIT(mode);
}

struct lbr_switch lbr_prepare(const struct tested_pmu *pmu, enum lbr_mode mode)
{
    uint64_t debug_control = stack.saved_debug_control & ~DEBUGCTL_FREEZE_LBRS, off;

    if (mode == LBR_FREEZING)
        debug_control |= DEBUGCTL_FREEZE_LBRS;
    wrmsr(IA32_DEBUGCTL, debug_control);
    if (stack.kind == ARCHITECTURAL)
        off = modes[mode].control & stack.filter_bits;
    else
        off = stack.kind == LEGACY ? debug_control : stack.saved_control;
    wrmsr(stack.control_msr, off);
    if (stack.select_msr)
        wrmsr(stack.select_msr, modes[mode].select);
    for (unsigned i = 0; i < stack.depth; i++) {
        wrmsr(stack.from_msr + i * stack.stride, 0);
        wrmsr(stack.to_msr + i * stack.stride, 0);
    }
    thaw(pmu);
    return (struct lbr_switch){stack.control_msr, off | stack.enable, off};
}

unsigned lbr_read(struct lbr_entry entries[LBR_MAX_DEPTH])
{
    uint64_t top = stack.kind == LEGACY ? rdmsr(MSR_LASTBRANCH_TOS) : 0;
    unsigned count = 0;

    for (unsigned i = 1; i <= stack.depth; i++) {
        /* The legacy records are a ring. The others have the newest first. */
        unsigned index = stack.kind == LEGACY ? (top + i) % stack.depth : stack.depth - i;
        uint64_t from = rdmsr(stack.from_msr + index * stack.stride);
        uint64_t to = rdmsr(stack.to_msr + index * stack.stride);
        bool is_retired = stack.kind != AMD || (to & AMD_TO_VALID && !(to & AMD_TO_ERRONEOUS));

        if (from)
            entries[count++] = (struct lbr_entry){from, to, is_retired};
    }
    return count;
}
