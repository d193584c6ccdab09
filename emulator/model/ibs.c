/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The op half of instruction-based sampling (APM volume 2, "Instruction-Based Sampling"), and the
 * APIC's extended entries through which it interrupts. Each instruction is one op.
 */
#include "qemu/osdep.h"

#include "hw/i386/apic.h"
#include "qemu/main-loop.h"

#include "registers.h"

#define MSR_IBS_OP_CTL 0xc0011033
#define IBS_LEAF       0x8000001b

#define CAN_COUNT_OPS     BIT(4)
#define HAS_BRANCH_TARGET BIT(5)
#define HAS_LONG_COUNT    BIT(6)
#define HAS_ZEN4_FIELDS   BIT(11)

#define CTL_MAX_COUNT      MAKE_64BIT_MASK(0, 16) /* in sixteens */
#define CTL_L3_MISS_ONLY   BIT_ULL(16)
#define CTL_ENABLE         BIT_ULL(17)
#define CTL_VALID          BIT_ULL(18)
#define CTL_COUNT_OPS      BIT_ULL(19)
#define CTL_MAX_COUNT_HIGH MAKE_64BIT_MASK(20, 7)
#define CTL_COUNT_SHIFT    32
#define COUNT_BITS         27
#define SHORT_COUNT_BITS   20
#define RANDOM_BITS        7

#define DATA_RETURN       BIT_ULL(34)
#define DATA_TAKEN        BIT_ULL(35)
#define DATA_MISPREDICTED BIT_ULL(36)
#define DATA_BRANCH       BIT_ULL(37)

#define DATA2_LOCAL_L3    1 /* from Zen 4 on */
#define DATA2_OTHER_CACHE 2
#define DATA2_DRAM        3
#define DATA2_OWNED_STATE BIT_ULL(5) /* rather than modified */

#define DATA3_LOAD          BIT_ULL(0)
#define DATA3_STORE         BIT_ULL(1)
#define DATA3_TLB_MISSES    (BIT_ULL(2) | BIT_ULL(3))
#define DATA3_DC_MISS       BIT_ULL(7)
#define DATA3_LINEAR_VALID  BIT_ULL(17)
#define DATA3_L2_MISS       BIT_ULL(20)
#define DATA3_LATENCY_SHIFT 32

#define LVT_OFFSET       1 /* as firmware assigns it */
#define LVT_OFFSET_VALID BIT_ULL(8)
#define FIRST_LVT_INDEX  0x50
#define LVT_MASKED       BIT(16)
#define DELIVERY_NMI     4

static bool exists(const Core *core)
{
    return core_leaf(core, 0x80000001, 0).ecx & CPUID_EXT3_IBS;
}

static bool has(const Pmu *pmu, uint32_t feature)
{
    return core_leaf(pmu->core, IBS_LEAF, 0).eax & feature;
}

static uint64_t max_count(uint64_t control)
{
    return (control & CTL_MAX_COUNT) << 4 | (control & CTL_MAX_COUNT_HIGH);
}

static bool is_counting(uint64_t control)
{
    return (control & (CTL_ENABLE | CTL_VALID)) == CTL_ENABLE;
}

void ibs_reset_apic(Pmu *pmu)
{
    for (unsigned i = 0; i < EXTENDED_LVTS; i++) {
        pmu->ibs.lvt[i] = LVT_MASKED;
    }
}

uint32_t *pmu_apic_register(X86CPU *cpu, int index)
{
    Pmu *pmu = pmu_of(&cpu->env);
    unsigned offset = index - FIRST_LVT_INDEX;

    return exists(pmu->core) && offset < EXTENDED_LVTS ? &pmu->ibs.lvt[offset] : NULL;
}

/* The counter is loaded so that the op which reaches the maximum count triggers. */
static void load_counter(Pmu *pmu)
{
    uint64_t control = pmu->ibs.registers[IBS_OP_CTL];
    uint64_t count = extract64(control, CTL_COUNT_SHIFT, COUNT_BITS);

    counter_write(&pmu->ibs_counter, MIN((int64_t)(count - max_count(control)) + 1, -1));
}

static void show_count(Pmu *pmu)
{
    uint64_t *control = &pmu->ibs.registers[IBS_OP_CTL];
    int64_t count = (int64_t)max_count(*control) + (int32_t)pmu->ibs_counter.value - 1;

    if (is_counting(*control)) {
        *control = deposit64(*control, CTL_COUNT_SHIFT, COUNT_BITS, MAX(count, 0));
    }
}

static uint64_t valid_control(const Pmu *pmu)
{
    bool is_long = has(pmu, HAS_LONG_COUNT);

    return CTL_MAX_COUNT | CTL_ENABLE | CTL_VALID | (is_long ? CTL_MAX_COUNT_HIGH : 0) |
           MAKE_64BIT_MASK(CTL_COUNT_SHIFT, is_long ? COUNT_BITS : SHORT_COUNT_BITS) |
           (has(pmu, CAN_COUNT_OPS) ? CTL_COUNT_OPS : 0) |
           (has(pmu, HAS_ZEN4_FIELDS) ? CTL_L3_MISS_ONLY : 0);
}

Register ibs_register(Pmu *pmu, uint32_t address)
{
    uint32_t which = address - MSR_IBS_OP_CTL;

    if (which >= IBS_REGISTERS) {
        return (Register){.kind = REGISTER_FOREIGN};
    }
    Register found = plain_register(&pmu->ibs.registers[which], UINT64_MAX);

    if (which == IBS_CONTROL) {
        found = constant_register(LVT_OFFSET | LVT_OFFSET_VALID);
    } else if (which == IBS_OP_CTL) {
        show_count(pmu);
        found.valid = valid_control(pmu);
        found.after_write = load_counter;
        found.lenient = true;
    }
    return only_if(exists(pmu->core) && (which != IBS_BRANCH_TARGET || has(pmu, HAS_BRANCH_TARGET)),
                   found);
}

Event ibs_event(const Pmu *pmu)
{
    uint64_t control = pmu->ibs.registers[IBS_OP_CTL];

    if (!is_counting(control)) {
        return (Event){0};
    }
    return (Event){control & CTL_COUNT_OPS ? SIGNAL(INSTRUCTION) : SIGNAL(CYCLE)};
}

static uint64_t branch_data(const Retired *retired)
{
    if (retired->branch == NO_BRANCH) {
        return 0;
    }
    return DATA_BRANCH | (retired->branch != SIGNAL_NOT_TAKEN ? DATA_TAKEN : 0) |
           (retired->branch == SIGNAL_RETURN ? DATA_RETURN : 0) |
           (retired->was_mispredicted ? DATA_MISPREDICTED : 0);
}

static uint64_t source_of_load(const Pmu *pmu, Found found)
{
    if (found.level == LEVEL_MEMORY) {
        return DATA2_DRAM;
    }
    if (found.level != LEVEL_LLC) {
        return 0;
    }
    return (has(pmu, HAS_ZEN4_FIELDS) ? DATA2_LOCAL_L3 : DATA2_OTHER_CACHE) |
           (found.was_taken ? 0 : DATA2_OWNED_STATE);
}

static void note_access(Pmu *pmu)
{
    const Retired *retired = &pmu->retired;
    const Access *access = retired->load.is_made ? &retired->load : &retired->store;
    uint64_t *registers = pmu->ibs.registers;
    Found found = access->found;

    registers[IBS_OP_DATA2] = retired->load.is_made ? source_of_load(pmu, found) : 0;
    registers[IBS_OP_DATA3] = 0;
    if (!access->is_made) {
        return;
    }
    registers[IBS_DC_LINEAR_ADDRESS] = precise_data_address(pmu, access);
    registers[IBS_OP_DATA3] = DATA3_LINEAR_VALID | (retired->load.is_made ? DATA3_LOAD : 0) |
                              (retired->store.is_made ? DATA3_STORE : 0) |
                              (found.walked ? DATA3_TLB_MISSES : 0) |
                              (found.level >= LEVEL_L2 ? DATA3_DC_MISS : 0) |
                              (found.level >= LEVEL_LLC ? DATA3_L2_MISS : 0);
    if (retired->load.is_made && found.level) {
        registers[IBS_OP_DATA3] |= (uint64_t)pipeline_latency((Found){found.level})
                                   << DATA3_LATENCY_SHIFT;
    }
}

static void interrupt(Pmu *pmu)
{
    uint32_t entry = pmu->ibs.lvt[LVT_OFFSET];
    X86CPU *cpu = pmu_cpu(pmu);

    if ((entry & LVT_MASKED && !has_defect(pmu, DEFECT_MASK_IGNORED)) ||
        has_defect(pmu, DEFECT_IBS_NO_INTERRUPT)) {
        return;
    }
    BQL_LOCK_GUARD();
    if (extract32(entry, 8, 3) == DELIVERY_NMI) {
        cpu_interrupt(CPU(cpu), CPU_INTERRUPT_NMI);
    } else {
        apic_deliver_vector(cpu->apic_state, (uint8_t)entry);
    }
}

/* The count starts again from a random number. That sequence repeats from boot to boot. */
static void restart_count(Pmu *pmu)
{
    uint64_t *control = &pmu->ibs.registers[IBS_OP_CTL];

    pmu->ibs.random = pmu->ibs.random * 1664525 + 1013904223;
    *control =
        deposit64(*control, CTL_COUNT_SHIFT, COUNT_BITS, pmu->ibs.random >> (32 - RANDOM_BITS));
    load_counter(pmu);
}

void ibs_tag(Pmu *pmu)
{
    const Retired *retired = &pmu->retired;
    uint64_t *registers = pmu->ibs.registers;

    restart_count(pmu);
    if (registers[IBS_OP_CTL] & CTL_L3_MISS_ONLY && retired->load.found.level != LEVEL_MEMORY &&
        retired->store.found.level != LEVEL_MEMORY) {
        return;
    }
    registers[IBS_OP_CTL] |= CTL_VALID;
    registers[IBS_OP_RIP] = retired->address;
    registers[IBS_OP_DATA] = branch_data(retired);
    registers[IBS_BRANCH_TARGET] = retired->branch != NO_BRANCH ? precise_next_address(pmu) : 0;
    note_access(pmu);
    counters_reprogram(pmu);
    interrupt(pmu);
}
