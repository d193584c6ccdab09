/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Last branch records: Intel's of each model and its architectural ones (SDM volume 3, "Last Branch
 * Records"), and AMD's stack (APM volume 2, "Last Branch Record Stack").
 */
#include "qemu/osdep.h"

#include "registers.h"

#define MSR_OLD_FROM      0x40
#define MSR_OLD_TO        0x60
#define MSR_LBR_SELECT    0x1c8
#define MSR_LBR_TOS       0x1c9
#define MSR_FROM          0x680
#define MSR_TO            0x6c0
#define MSR_INFO          0xdc0
#define IA32_LBR_INFO     0x1200
#define IA32_LBR_CTL      0x14ce
#define IA32_LBR_DEPTH    0x14cf
#define IA32_LBR_FROM     0x1500
#define IA32_LBR_TO       0x1600
#define AMD_LBR_SELECT    0xc000010e
#define AMD_DBG_EXTN_CFG  0xc000010f
#define AMD_LBR_STACK     0xc0010300 /* sources and targets alternate */
#define OLD_ADDRESS_DEPTH 8
#define LBR_LEAF          0x1c
#define DEPTH_STEP        8

/* A set bit leaves such branches out. */
#define SELECT_NO_KERNEL  BIT_ULL(0)
#define SELECT_NO_USER    BIT_ULL(1)
#define SELECT_CALL_STACK BIT_ULL(9)

#define CTL_ENABLE     BIT_ULL(0)
#define CTL_KERNEL     BIT_ULL(1)
#define CTL_USER       BIT_ULL(2)
#define CTL_CALL_STACK BIT_ULL(3)
#define CTL_KINDS      MAKE_64BIT_MASK(16, 7)
#define AMD_ENABLE     BIT_ULL(6)

#define MISPREDICTED      BIT_ULL(63)
#define INFO_CYCLES_VALID BIT_ULL(60)
#define INFO_TYPE_SHIFT   56
#define AMD_TO_VALID      BIT_ULL(63)

/* IA32_PERF_CAPABILITIES[5:0]. */
enum {
    FORMAT_WITH_FLAG = 3,
    FORMAT_WITH_TSX,
    FORMAT_WITH_INFO,
    FORMAT_CYCLES_IN_TARGET,
    FORMAT_INFO_WITHOUT_TSX,
};

typedef enum Kind {
    KIND_NONE,
    KIND_LEGACY,
    KIND_ARCHITECTURAL,
    KIND_AMD,
} Kind;

/* Each kind of branch's bit in the two filters, and its architectural type. */
static const struct {
    uint8_t select_bit, control_bit, type;
} branches[SIGNAL_FAR_BRANCH + 1] = {
    [SIGNAL_CONDITIONAL_TAKEN] = {2, 16, 0}, [SIGNAL_JUMP] = {7, 17, 2},
    [SIGNAL_INDIRECT_JUMP] = {6, 18, 1},     [SIGNAL_CALL] = {3, 19, 4},
    [SIGNAL_INDIRECT_CALL] = {4, 20, 3},     [SIGNAL_RETURN] = {5, 21, 5},
    [SIGNAL_FAR_BRANCH] = {8, 22, 8},
};

static unsigned format_of(const Core *core)
{
    return extract32(core->capabilities, 0, 6);
}

static Kind kind_of(const Core *core)
{
    const unsigned architectural_format = 0x3f;

    if (!core->branch_records) {
        return KIND_NONE;
    }
    if (core_is_amd(core)) {
        return KIND_AMD;
    }
    return format_of(core) == architectural_format ? KIND_ARCHITECTURAL : KIND_LEGACY;
}

static bool has_info(const Core *core)
{
    return format_of(core) == FORMAT_WITH_INFO || format_of(core) == FORMAT_INFO_WITHOUT_TSX;
}

static void clear_entries(Pmu *pmu)
{
    memset(pmu->lbr.from, 0, sizeof(pmu->lbr.from));
    memset(pmu->lbr.to, 0, sizeof(pmu->lbr.to));
    memset(pmu->lbr.info, 0, sizeof(pmu->lbr.info));
}

static unsigned depth_of(const Pmu *pmu)
{
    return pmu->lbr.depth ? MIN(pmu->lbr.depth, MAX_BRANCH_RECORDS)
                          : MAX(pmu->core->branch_records, 1);
}

unsigned lbr_index(const Pmu *pmu, unsigned age)
{
    return (pmu->lbr.top + depth_of(pmu) - age % depth_of(pmu)) % depth_of(pmu);
}

static Register entry(Pmu *pmu, bool exists, uint64_t *column, uint32_t number)
{
    unsigned index = kind_of(pmu->core) == KIND_LEGACY ? number : lbr_index(pmu, number);

    return only_if(exists && number < depth_of(pmu), plain_register(&column[index], UINT64_MAX));
}

static bool is_listed_depth(Pmu *pmu, uint64_t depth)
{
    return depth && core_leaf(pmu->core, LBR_LEAF, 0).eax & BIT(depth / DEPTH_STEP - 1);
}

static Register depth_register(Pmu *pmu)
{
    Register found = plain_register(&pmu->lbr.depth, MAKE_64BIT_MASK(3, 3));

    pmu->lbr.depth = depth_of(pmu);
    found.accepts = is_listed_depth;
    found.after_write = clear_entries;
    return found;
}

static Register legacy_register(Pmu *pmu, uint32_t address)
{
    const Core *core = pmu->core;
    Lbr *lbr = &pmu->lbr;
    bool exists = kind_of(core) == KIND_LEGACY, is_old = core->branch_records <= OLD_ADDRESS_DEPTH;
    unsigned select_bits = format_of(core) >= FORMAT_WITH_TSX ? 10 : 9;

    switch (address) {
    case MSR_LBR_SELECT:
        return only_if(exists && format_of(core) >= FORMAT_WITH_FLAG,
                       plain_register(&lbr->select, MAKE_64BIT_MASK(0, select_bits)));
    case MSR_LBR_TOS:
        return only_if(exists, plain_register(&lbr->top, depth_of(pmu) - 1));
    case MSR_OLD_FROM ... MSR_OLD_FROM + OLD_ADDRESS_DEPTH - 1:
        return entry(pmu, exists && is_old, lbr->from, address - MSR_OLD_FROM);
    case MSR_OLD_TO ... MSR_OLD_TO + OLD_ADDRESS_DEPTH - 1:
        return entry(pmu, exists && is_old, lbr->to, address - MSR_OLD_TO);
    case MSR_FROM ... MSR_FROM + MAX_BRANCH_RECORDS - 1:
        return entry(pmu, exists && !is_old, lbr->from, address - MSR_FROM);
    case MSR_TO ... MSR_TO + MAX_BRANCH_RECORDS - 1:
        return entry(pmu, exists && !is_old, lbr->to, address - MSR_TO);
    case MSR_INFO ... MSR_INFO + MAX_BRANCH_RECORDS - 1:
        return entry(pmu, exists && has_info(core), lbr->info, address - MSR_INFO);
    default:
        return (Register){.kind = REGISTER_FOREIGN};
    }
}

Register lbr_register(Pmu *pmu, uint32_t address)
{
    Lbr *lbr = &pmu->lbr;
    bool is_architectural = kind_of(pmu->core) == KIND_ARCHITECTURAL;
    bool is_amd = kind_of(pmu->core) == KIND_AMD;

    switch (address) {
    case IA32_LBR_CTL:
        return only_if(is_architectural,
                       plain_register(&lbr->control, MAKE_64BIT_MASK(0, 4) | CTL_KINDS));
    case IA32_LBR_DEPTH:
        return only_if(is_architectural, depth_register(pmu));
    case IA32_LBR_FROM ... IA32_LBR_FROM + MAX_BRANCH_RECORDS - 1:
        return entry(pmu, is_architectural, lbr->from, address - IA32_LBR_FROM);
    case IA32_LBR_TO ... IA32_LBR_TO + MAX_BRANCH_RECORDS - 1:
        return entry(pmu, is_architectural, lbr->to, address - IA32_LBR_TO);
    case IA32_LBR_INFO ... IA32_LBR_INFO + MAX_BRANCH_RECORDS - 1:
        return entry(pmu, is_architectural, lbr->info, address - IA32_LBR_INFO);
    case AMD_LBR_SELECT:
        return only_if(is_amd, plain_register(&lbr->select, MAKE_64BIT_MASK(0, 9)));
    case AMD_DBG_EXTN_CFG:
        return only_if(is_amd, plain_register(&lbr->control, AMD_ENABLE));
    case AMD_LBR_STACK ... AMD_LBR_STACK + 2 * MAX_BRANCH_RECORDS - 1:
        return entry(pmu, is_amd, address % 2 ? lbr->to : lbr->from, (address - AMD_LBR_STACK) / 2);
    default:
        return legacy_register(pmu, address);
    }
}

bool lbr_is_enabled(const Pmu *pmu)
{
    switch (kind_of(pmu->core)) {
    case KIND_LEGACY:
        return pmu->settings[SETTING_DEBUGCTL] & DEBUGCTL_LBR;
    case KIND_ARCHITECTURAL:
        return pmu->lbr.control & CTL_ENABLE;
    case KIND_AMD:
        return pmu->lbr.control & AMD_ENABLE;
    default:
        return false;
    }
}

bool lbr_takes_ring(const Pmu *pmu, Context context)
{
    bool is_user = context == CONTEXT_USER || context == CONTEXT_GUEST_USER;

    if (context == CONTEXT_SMM) {
        return false;
    }
    if (kind_of(pmu->core) == KIND_ARCHITECTURAL) {
        return pmu->lbr.control & (is_user ? CTL_USER : CTL_KERNEL);
    }
    return !(pmu->lbr.select & (is_user ? SELECT_NO_USER : SELECT_NO_KERNEL));
}

void lbr_freeze(Pmu *pmu)
{
    if (pmu->core->version >= 4 || core_is_amd(pmu->core)) {
        pmu->global_status |= STATUS_LBR_FROZEN;
    } else {
        pmu->settings[SETTING_DEBUGCTL] &= ~DEBUGCTL_LBR;
    }
}

static bool takes_kind(const Pmu *pmu, Signal branch)
{
    if (kind_of(pmu->core) == KIND_ARCHITECTURAL) {
        return pmu->lbr.control & BIT_ULL(branches[branch].control_bit);
    }
    return !(pmu->lbr.select & BIT_ULL(branches[branch].select_bit));
}

static void push(Pmu *pmu, uint64_t from, uint64_t to, Signal branch, bool was_mispredicted)
{
    Lbr *lbr = &pmu->lbr;
    unsigned format = format_of(pmu->core);
    uint64_t flag = was_mispredicted ? MISPREDICTED : 0, info = 0;
    uint64_t cycles = MIN((pmu->clock - lbr->latest_clock) / pmu->core->width, UINT16_MAX);

    if (kind_of(pmu->core) == KIND_AMD) {
        from = extract64(from, 0, 63) | flag;
        to = extract64(to, 0, 61) | AMD_TO_VALID;
    } else if (kind_of(pmu->core) == KIND_ARCHITECTURAL) {
        info =
            flag | INFO_CYCLES_VALID | (uint64_t)branches[branch].type << INFO_TYPE_SHIFT | cycles;
    } else if (has_info(pmu->core)) {
        info = flag | cycles;
    } else if (format >= FORMAT_WITH_FLAG) {
        from = extract64(from, 0, format == FORMAT_WITH_TSX ? 61 : 63) | flag;
        to = format == FORMAT_CYCLES_IN_TARGET ? deposit64(to, 48, 16, cycles) : to;
    }
    lbr->top = (lbr->top + 1) % depth_of(pmu);
    lbr->from[lbr->top] = from;
    lbr->to[lbr->top] = to;
    lbr->info[lbr->top] = info;
    lbr->latest_clock = pmu->clock;
}

static void pop(Pmu *pmu)
{
    unsigned top = lbr_index(pmu, 0);

    pmu->lbr.from[top] = pmu->lbr.to[top] = pmu->lbr.info[top] = 0;
    pmu->lbr.top = lbr_index(pmu, 1);
}

/* A branch belongs to the ring in which it ends. */
void lbr_note(Pmu *pmu, const Segment *segment, Signal branch, uint64_t target, Ending ending)
{
    bool is_architectural = kind_of(pmu->core) == KIND_ARCHITECTURAL;
    bool keeps_calls =
        is_architectural ? pmu->lbr.control & CTL_CALL_STACK : pmu->lbr.select & SELECT_CALL_STACK;
    bool is_direct = branch <= SIGNAL_JUMP || branch == SIGNAL_CALL;
    uint64_t from = segment->end - segment->last_length;
    uint64_t to = is_direct ? segment->end + segment->displacement : target;

    if (branch == SIGNAL_NOT_TAKEN || !to || pmu->global_status & STATUS_LBR_FROZEN ||
        !takes_kind(pmu, branch) || !lbr_takes_ring(pmu, context_of(pmu_cpu(pmu)->env.hflags))) {
        return;
    }
    if (is_architectural && !lbr_takes_ring(pmu, pmu->context)) {
        from = UINT64_MAX;
    } else if (core_is_amd(pmu->core)) {
        from -= segment->fused_length; /* it records the two as one op */
    }
    if (keeps_calls && branch == SIGNAL_RETURN) {
        pop(pmu);
    } else if (has_defect(pmu, DEFECT_LBR_SWAPPED)) {
        push(pmu, to, from, branch, ending == ENDING_MISPREDICTED);
    } else if (!keeps_calls || to != segment->end) {
        push(pmu, from, to, branch, ending == ENDING_MISPREDICTED);
    }
}
