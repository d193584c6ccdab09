/* By the SDM and the APM, with the errata of Linux's arch/x86/events/intel/lbr.c and amd/lbr.c. */
#include "lbr.h"
#include "../internal/access.h"
#include "../internal/cores.h"
#include "../internal/support.h"
#include "internal/leaf.h"

#define LEAF_HIGHEST             0x00u
#define LEAF_FEATURES            0x07u
#define LEAF_LBR                 0x1cu
#define LEAF_AMD_PERFMON         0x80000022u
#define FEATURES_EDX_LBR         (1u << 19)
#define LBR_EBX_RINGS            (1u << 0)
#define LBR_EBX_KINDS            (1u << 1)
#define LBR_EBX_CALL_STACK       (1u << 2)
#define LBR_ECX_MISPREDICTIONS   (1u << 0)
#define AMD_PERFMON_EAX_LBR      (1u << 1)
#define AMD_PERFMON_EAX_FREEZE   (1u << 2)
#define CAPABILITIES_FORMAT(all) ((unsigned)(all)&0x3f)

#define MSR_OLD_FROM     0x040u
#define MSR_OLD_TO       0x060u
#define MSR_SELECT       0x1c8u
#define MSR_TOP          0x1c9u
#define MSR_FROM         0x680u
#define MSR_TO           0x6c0u
#define MSR_INFO         0xdc0u
#define MSR_ARCH_INFO    0x1200u
#define MSR_ARCH_CONTROL 0x14ceu
#define MSR_ARCH_DEPTH   0x14cfu
#define MSR_ARCH_FROM    0x1500u
#define MSR_ARCH_TO      0x1600u
#define MSR_AMD_SELECT   0xc000010eu
#define MSR_AMD_CONTROL  0xc000010fu
#define MSR_AMD_FROM     0xc0010300u /* the targets lie between the sources */

#define DEBUGCTL_LBR        (UINT64_C(1) << 0)
#define DEBUGCTL_FREEZE_LBR (UINT64_C(1) << 11)
#define AMD_CONTROL_ENABLE  (UINT64_C(1) << 6)

/* A set bit leaves such branches out. The kinds are in the order of enum pmu_branch_kind. */
#define SELECT_KERNEL      (UINT64_C(1) << 0)
#define SELECT_USER        (UINT64_C(1) << 1)
#define SELECT_KINDS_SHIFT 2
#define SELECT_FILTERS     UINT64_C(0x1ff)
#define SELECT_CALL_STACK  (UINT64_C(1) << 9)

#define ARCH_ENABLE     (UINT64_C(1) << 0)
#define ARCH_KERNEL     (UINT64_C(1) << 1)
#define ARCH_USER       (UINT64_C(1) << 2)
#define ARCH_CALL_STACK (UINT64_C(1) << 3)

#define MISPREDICTED      (UINT64_C(1) << 63)
#define INFO_CYCLES_VALID (UINT64_C(1) << 60)
#define AMD_TO_VALID      (UINT64_C(1) << 63)
#define AMD_TO_ERRONEOUS  (UINT64_C(1) << 61) /* erratum 1452 */

enum design {
    OF_THE_MODEL,
    ARCHITECTURAL,
    OF_AMD,
};

enum format {
    FORMAT_32_BITS,
    FORMAT_LINEAR,
    FORMAT_WITH_FLAG = 3,
    FORMAT_WITH_TSX,
    FORMAT_WITH_INFO,
    FORMAT_CYCLES_IN_TARGET,
    FORMAT_INFO_WITHOUT_TSX,
};

enum feature {
    FILTERS_RINGS = LBR_EBX_RINGS,
    FILTERS_KINDS = LBR_EBX_KINDS,
    KEEPS_CALLS = LBR_EBX_CALL_STACK,
    FILTERS = FILTERS_RINGS | FILTERS_KINDS,
    FREEZES = 1 << 3,
    MISTAKES_CALLS = 1 << 4, /* its filter takes some calls and returns for jumps */
    HAS_OLD_ADDRESSES = 1 << 5,
};

enum {
    CALLS = PMU_BRANCH_CALL | PMU_BRANCH_INDIRECT_CALL,
    ADDRESS_BITS = 57,
    FIRST_BONNELL = 0x1c,
    FIRST_SOUND_BONNELL_STEPPING = 10,
};

static const struct {
    struct pmu_core_range cores;
    uint8_t depth, features;
} models[] = {
    {CORE(CORE2), 4, HAS_OLD_ADDRESSES},
    {CORES(NEHALEM, WESTMERE), 16, FILTERS | MISTAKES_CALLS},
    {CORES(SANDY_BRIDGE, IVY_BRIDGE), 16, FILTERS},
    {CORES(HASWELL, BROADWELL), 16, FILTERS | KEEPS_CALLS},
    {CORES(SKYLAKE, ICE_LAKE), 32, FILTERS | KEEPS_CALLS},
    {CORE(BONNELL), 8, HAS_OLD_ADDRESSES},
    {CORE(SILVERMONT), 8, HAS_OLD_ADDRESSES | FILTERS | MISTAKES_CALLS},
    {CORE(KNIGHTS_LANDING), 8, FILTERS},
    {CORES(GOLDMONT, TREMONT), 32, FILTERS | KEEPS_CALLS},
};

/* PerfMonV2 vouches for the leaf. */
static void find_amd(struct pmu_lbr *lbr)
{
    struct pmu_cpuid leaf = pmu_leaf(lbr->pmu, LEAF_AMD_PERFMON);

    lbr->design = OF_AMD;
    lbr->depth = leaf.eax & AMD_PERFMON_EAX_LBR ? leaf.ebx >> 4 & 0x3f : 0;
    lbr->features = FILTERS | (leaf.eax & AMD_PERFMON_EAX_FREEZE ? FREEZES : 0);
    lbr->tells_mispredictions = true;
    lbr->control_msr = MSR_AMD_CONTROL;
    lbr->from_msr = MSR_AMD_FROM;
    lbr->to_msr = MSR_AMD_FROM + 1;
}

static void find_architectural(struct pmu_lbr *lbr)
{
    struct pmu_cpuid leaf = pmu_leaf(lbr->pmu, LEAF_LBR);

    lbr->design = ARCHITECTURAL;
    for (unsigned bit = 0; bit < PMU_LBR_MOST_ENTRIES / 8; bit++)
        lbr->depth = leaf.eax >> bit & 1 ? 8 * (bit + 1) : lbr->depth;
    lbr->features = (leaf.ebx & (FILTERS | KEEPS_CALLS)) | FREEZES;
    lbr->tells_mispredictions = leaf.ecx & LBR_ECX_MISPREDICTIONS;
    lbr->control_msr = MSR_ARCH_CONTROL;
    lbr->from_msr = MSR_ARCH_FROM;
    lbr->to_msr = MSR_ARCH_TO;
    lbr->info_msr = MSR_ARCH_INFO;
}

static void find_by_model(struct pmu_lbr *lbr)
{
    const struct pmu_caps *caps = &lbr->pmu->caps;
    uint64_t capabilities;

    pmu_rdmsr(lbr->pmu, PMU_MSR_PERF_CAPABILITIES, &capabilities);
    lbr->format = CAPABILITIES_FORMAT(capabilities);
    if (caps->core == PMU_CORE_KNIGHTS_LANDING && lbr->format == FORMAT_LINEAR)
        lbr->format = FORMAT_WITH_FLAG; /* it has the flag, and does not say so */
    /* A hypervisor that hides them gives the first format; early Atoms cannot freeze them. */
    if (lbr->format == FORMAT_32_BITS || lbr->format > FORMAT_INFO_WITHOUT_TSX ||
        (caps->model == FIRST_BONNELL && caps->stepping < FIRST_SOUND_BONNELL_STEPPING))
        return;
    for (size_t i = 0; i < PMU_LENGTH(models); i++) {
        if (pmu_core_in(caps, models[i].cores)) {
            lbr->depth = models[i].depth;
            lbr->features = models[i].features | FREEZES;
        }
    }
    lbr->tells_mispredictions = lbr->format >= FORMAT_WITH_FLAG;
    lbr->control_msr = PMU_MSR_DEBUGCTL;
    lbr->from_msr = lbr->features & HAS_OLD_ADDRESSES ? MSR_OLD_FROM : MSR_FROM;
    lbr->to_msr = lbr->features & HAS_OLD_ADDRESSES ? MSR_OLD_TO : MSR_TO;
    if (lbr->format == FORMAT_WITH_INFO || lbr->format == FORMAT_INFO_WITHOUT_TSX)
        lbr->info_msr = MSR_INFO;
}

static unsigned stride_of(const struct pmu_lbr *lbr)
{
    return lbr->design == OF_AMD ? 2 : 1;
}

void pmu_lbr_probe(struct pmu_lbr *lbr, struct pmu *pmu)
{
    const struct pmu_caps *caps = &pmu->caps;
    uint64_t value;

    pmu_zero(lbr, sizeof *lbr);
    lbr->pmu = pmu;
    if (!(caps->features & PMU_HAS_GLOBAL_CONTROL))
        lbr->depth = 0;
    else if (caps->features & PMU_HAS_AMD_REGISTERS)
        find_amd(lbr);
    else if (pmu_leaf(pmu, LEAF_HIGHEST).eax >= LEAF_LBR &&
             pmu_leaf(pmu, LEAF_FEATURES).edx & FEATURES_EDX_LBR)
        find_architectural(lbr);
    else if (caps->vendor == PMU_VENDOR_INTEL)
        find_by_model(lbr);
    if (lbr->depth > PMU_LBR_MOST_ENTRIES)
        lbr->depth = PMU_LBR_MOST_ENTRIES;
    if (!lbr->depth || !pmu_rdmsr(pmu, lbr->control_msr, &value) ||
        !pmu_rdmsr(pmu, lbr->from_msr, &value)) {
        lbr->depth = 0;
        lbr->lack = caps->hypervisor ? "the hypervisor offers no branch records"
                                     : "this CPU has no branch records that are known here";
    }
}

static uint64_t architectural_control(const struct pmu_lbr *lbr, unsigned kinds, unsigned rings)
{
    static const uint8_t bits[] = {16, 19, 20, 21, 18, 17, 22}; /* by enum pmu_branch_kind */
    uint64_t control = ARCH_ENABLE | (lbr->keeps_calls ? ARCH_CALL_STACK : 0);

    if (lbr->features & FILTERS_RINGS)
        control |=
            (rings & PMU_RING_KERNEL ? ARCH_KERNEL : 0) | (rings & PMU_RING_USER ? ARCH_USER : 0);
    for (size_t i = 0; lbr->features & FILTERS_KINDS && i < PMU_LENGTH(bits); i++)
        control |= (uint64_t)(kinds >> i & 1) << bits[i];
    return control;
}

const char *pmu_lbr_choose(struct pmu_lbr *lbr, unsigned kinds, unsigned rings)
{
    if (lbr->lack)
        return lbr->lack;
    lbr->keeps_calls = kinds & PMU_BRANCH_CALL_STACK;
    if (lbr->keeps_calls && (~lbr->features & (FILTERS | KEEPS_CALLS)))
        return "this CPU's branch records cannot keep a stack of calls";
    if (lbr->keeps_calls)
        kinds = CALLS | PMU_BRANCH_RETURN;
    else if (lbr->features & MISTAKES_CALLS && kinds & (CALLS | PMU_BRANCH_RETURN))
        kinds |= PMU_BRANCH_JUMP | PMU_BRANCH_INDIRECT_JUMP;

    uint64_t wanted = kinds << SELECT_KINDS_SHIFT | (rings & PMU_RING_KERNEL ? SELECT_KERNEL : 0) |
                      (rings & PMU_RING_USER ? SELECT_USER : 0);

    lbr->select = (~wanted & SELECT_FILTERS) | (lbr->keeps_calls ? SELECT_CALL_STACK : 0);
    lbr->chosen = lbr->design == ARCHITECTURAL ? architectural_control(lbr, kinds, rings)
                  : lbr->design == OF_AMD      ? AMD_CONTROL_ENABLE
                                               : DEBUGCTL_LBR;
    return NULL;
}

static bool write_select(struct pmu_lbr *lbr, uint64_t select)
{
    return lbr->design == ARCHITECTURAL || !(lbr->features & FILTERS) ||
           pmu_wrmsr(lbr->pmu, lbr->design == OF_AMD ? MSR_AMD_SELECT : MSR_SELECT, select);
}

static bool clear_entries(struct pmu_lbr *lbr)
{
    bool is_done = true;

    if (lbr->design == ARCHITECTURAL)
        return pmu_wrmsr(lbr->pmu, MSR_ARCH_DEPTH, lbr->depth);
    for (unsigned i = 0; i < lbr->depth * stride_of(lbr); i += stride_of(lbr))
        is_done = is_done && pmu_wrmsr(lbr->pmu, lbr->from_msr + i, 0) &&
                  pmu_wrmsr(lbr->pmu, lbr->to_msr + i, 0);
    return is_done;
}

static bool turn_on(struct pmu_lbr *lbr)
{
    return (!lbr->thaw_msr || pmu_wrmsr(lbr->pmu, lbr->thaw_msr, PMU_STATUS_LBR_FROZEN)) &&
           pmu_wrmsr(lbr->pmu, lbr->control_msr, lbr->on);
}

/* Frozen, a stack of calls would miss the return that matches a call of the handler's. */
static bool prepare_freeze(struct pmu_lbr *lbr)
{
    bool freezes = lbr->features & FREEZES && !lbr->keeps_calls;

    lbr->thaw_msr = 0;
    if (freezes && lbr->design == OF_AMD)
        lbr->thaw_msr = PMU_MSR_AMD_GLOBAL_STATUS_CLR;
    else if (freezes && lbr->pmu->caps.version >= 4)
        lbr->thaw_msr = PMU_MSR_PERF_GLOBAL_OVF_CTRL;
    return pmu_wrmsr(lbr->pmu, PMU_MSR_DEBUGCTL,
                     (lbr->old_debug_control & ~(DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBR)) |
                         (freezes ? DEBUGCTL_FREEZE_LBR : 0));
}

enum pmu_result pmu_lbr_start(struct pmu_lbr *lbr)
{
    struct pmu *pmu = lbr->pmu;

    if (!lbr->chosen || lbr->is_started)
        return lbr->lack ? PMU_ERROR_UNSUPPORTED : PMU_ERROR_ARGUMENT;
    if (!pmu_rdmsr(pmu, PMU_MSR_DEBUGCTL, &lbr->old_debug_control))
        return PMU_ERROR_REJECTED;
    lbr->is_started = true;
    if (prepare_freeze(lbr) && pmu_rdmsr(pmu, lbr->control_msr, &lbr->off)) {
        lbr->off = lbr->design == ARCHITECTURAL ? 0 : lbr->off & ~lbr->chosen;
        lbr->on = lbr->off | lbr->chosen;
        if (write_select(lbr, lbr->select) && clear_entries(lbr) && turn_on(lbr))
            return PMU_OK;
    }
    uint32_t rejected = pmu->rejected_msr;

    pmu_lbr_stop(lbr);
    pmu->rejected_msr = rejected;
    return PMU_ERROR_REJECTED;
}

void pmu_lbr_stop(struct pmu_lbr *lbr)
{
    if (!lbr->is_started)
        return;
    lbr->is_started = false;
    /* A late interrupt's pause and resume then leave all as it is. */
    if (lbr->control_msr == PMU_MSR_DEBUGCTL)
        lbr->off = lbr->old_debug_control;
    lbr->on = lbr->off;
    PMU_BARRIER();
    turn_on(lbr);
    pmu_wrmsr(lbr->pmu, PMU_MSR_DEBUGCTL, lbr->old_debug_control);
    write_select(lbr, 0);
}

void pmu_lbr_clear(struct pmu_lbr *lbr)
{
    if (!lbr->is_started)
        return;
    pmu_wrmsr(lbr->pmu, lbr->control_msr, lbr->off);
    clear_entries(lbr);
    pmu_wrmsr(lbr->pmu, lbr->control_msr, lbr->on);
}

static uint64_t sign_extended(uint64_t value, unsigned bits)
{
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

/* False for an entry that has no branch. */
static bool read_entry(struct pmu_lbr *lbr, unsigned index, struct pmu_branch *branch)
{
    bool has_cycles_in_target = lbr->format == FORMAT_CYCLES_IN_TARGET;
    uint64_t from, to, info = 0;

    if (!pmu_rdmsr(lbr->pmu, lbr->from_msr + index * stride_of(lbr), &from) || !from)
        return false;
    pmu_rdmsr(lbr->pmu, lbr->to_msr + index * stride_of(lbr), &to);
    if (lbr->design == OF_AMD && (to & (AMD_TO_VALID | AMD_TO_ERRONEOUS)) != AMD_TO_VALID)
        return false;
    if (lbr->info_msr)
        pmu_rdmsr(lbr->pmu, lbr->info_msr + index, &info);
    branch->from = sign_extended(from, ADDRESS_BITS);
    branch->to = sign_extended(to, has_cycles_in_target ? 48 : ADDRESS_BITS);
    branch->is_mispredicted =
        lbr->tells_mispredictions && (lbr->info_msr ? info : from) & MISPREDICTED;
    branch->cycles = (uint16_t)(has_cycles_in_target ? to >> 48 : info);
    if (lbr->design == ARCHITECTURAL && !(info & INFO_CYCLES_VALID))
        branch->cycles = 0;
    return true;
}

unsigned pmu_lbr_read(struct pmu_lbr *lbr, struct pmu_branch branches[PMU_LBR_MOST_ENTRIES])
{
    unsigned count = 0;
    uint64_t top = 0;

    if (lbr->design == OF_THE_MODEL)
        pmu_rdmsr(lbr->pmu, MSR_TOP, &top);
    for (unsigned age = 0; age < lbr->depth; age++) {
        unsigned index =
            lbr->design == OF_THE_MODEL ? ((unsigned)top - age) & (lbr->depth - 1) : age;

        if (read_entry(lbr, index, &branches[count]))
            count++;
        else if (lbr->design != OF_AMD)
            break;
    }
    return count;
}
