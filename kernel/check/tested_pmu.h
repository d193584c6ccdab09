/* The PMU under test: what one CPU advertises, what a first survey found, and how it was set. */
#ifndef KERNEL_CHECK_TESTED_PMU_H
#define KERNEL_CHECK_TESTED_PMU_H

#include "arch/x86.h"
#include "kernel/check/registers.h"
#include "kernel/machine/trapping.h"

#define MAX_GENERAL 16
#define MAX_FIXED   7 /* those whose events are known */
#define MAX_PMCS    (MAX_GENERAL + MAX_FIXED)

enum feature {
    HAS_INTEL = 1 << 0,
    HAS_AMD = 1 << 1,
    HAS_LEAF_0A = 1 << 2, /* Intel and Zhaoxin */
    HAS_LEAF_23 = 1 << 3,
    HAS_GLOBAL = 1 << 4,
    HAS_FIXED = 1 << 5,
    HAS_FULL_WRITE = 1 << 6,
    HAS_STATUS_SET = 1 << 7,
    HAS_VERSION_4 = 1 << 8,
    HAS_VERSION_6 = 1 << 9,
    HAS_PERFCTR_CORE = 1 << 10,
    HAS_HIGH_EVENTS = 1 << 11,
    HAS_APIC = 1 << 12,
    HAS_PEER = 1 << 13,
    HAS_HYPERVISOR = 1 << 14,
    HAS_KVM = 1 << 15,
    HAS_TRAPS = 1 << 16, /* the hypervisor intercepts accesses to the counters */
    HAS_TSX = 1 << 17,
    HAS_SVM = 1 << 18,
    HAS_OPERATOR = 1 << 19, /* see operator.h */
    IS_ATOM = 1 << 20,
    IS_BROADWELL = 1 << 21,
    IS_ZEN_1 = 1 << 22,
    IS_ZEN_1_OR_2 = 1 << 23,
    HAS_PERF_METRICS = 1 << 24,
};

/* From EVENT_CYCLES to EVENT_RETIRING in the order of CPUID.0AH:EBX. */
enum event {
    EVENT_OWN, /* a fixed counter's own event, and instructions on a general one */
    EVENT_CYCLES,
    EVENT_INSTRUCTIONS,
    EVENT_REFERENCE,
    EVENT_CACHE_REFERENCES,
    EVENT_CACHE_MISSES,
    EVENT_BRANCHES,
    EVENT_BRANCH_MISSES,
    EVENT_SLOTS,
    EVENT_BACK_END,
    EVENT_BAD_SPECULATION,
    EVENT_FRONT_END,
    EVENT_RETIRING,
    EVENT_SMIS,
    EVENT_CONDITIONAL,
    EVENT_SPECULATED_LOCKS,
    EVENT_KINDS,
};

/* How far a counter got in the survey. Each state has passed the tests of those before it. */
enum pmc_state {
    PMC_UNREADABLE,
    PMC_FIRMWARE,  /* found running, and never written */
    PMC_SET_ASIDE, /* microcode uses it */
    PMC_UNWRITABLE,
    PMC_FORGETFUL,
    PMC_DEAD,
    PMC_USABLE,
};

struct pmc {
    const struct tested_pmu *pmu;
    bool fixed;
    unsigned index, width;
    uint64_t bit; /* in the global registers; a set of counters is a mask of these */
    uint32_t select_msr, value_msr;
    uint32_t wide_msr; /* takes the whole width; 0 if there is none */
    enum event own_event;
    enum pmc_state state;
    uint64_t read_back, counted; /* in the survey */
    bool reaches_top;            /* it can be loaded to just below its overflow */
    uint64_t saved_select, saved_value;
};

struct tested_pmu {
    char vendor[13];
    unsigned family, model, core_type, version;
    unsigned features;
    struct cpuid leaf;     /* 0AH, or AMD's 80000022H */
    uint64_t capabilities; /* IA32_PERF_CAPABILITIES, or 0 */
    uint64_t advertised, usable;
    uint64_t codes[EVENT_KINDS]; /* 0 where general counters lack the event */
    uint32_t control_msr, status_msr, status_clear_msr, status_set_msr;
    uint32_t refused_msr; /* a shared register that faulted in the survey */
    /* BIT(enum event): those that are advertised and never count. They lose their codes. */
    unsigned hidden_events;
    bool is_one_short; /* with all counters running, exactly one stands still */
    enum pmu_access access;
    unsigned pmc_count;
    struct pmc pmcs[MAX_PMCS];
    uint64_t saved_control, saved_status, saved_fixed_control, saved_cr4;
    uint32_t saved_lvt;
};

#define FOR_EACH_PMC(each, pmu)                                                                    \
    for (const struct pmc *(each) = (pmu)->pmcs; (each) < (pmu)->pmcs + (pmu)->pmc_count; (each)++)

/* What the survey writes to each counter, and how long it then lets it count. */
#define SURVEY_PATTERN    UINT64_C(0x12345678)
#define SURVEY_ITERATIONS 2000

/* KVM adds the few instructions that it emulates even to a counter that has none behind it. */
static inline bool survey_count_is_real(enum event event, uint64_t count)
{
    return count >= (event == EVENT_INSTRUCTIONS ? SURVEY_ITERATIONS / 10 : 1);
}

static inline bool tested_pmu_has(const struct tested_pmu *pmu, unsigned features)
{
    return (pmu->features & features) == features;
}

/* All of these act on the calling CPU. This one only reads. */
void tested_pmu_enumerate(struct tested_pmu *pmu);

/* Enumerates, saves the registers and surveys the counters, without RDPMC and without faulting. */
void tested_pmu_open(struct tested_pmu *pmu);

/*
 * The state that every check starts from: the usable counters zero, off in their own controls and
 * on in the global one, their status clear, CR4.PCE clear and the LVT entry masked.
 */
void tested_pmu_reset(const struct tested_pmu *pmu);

/* Puts back what tested_pmu_open() found. */
void tested_pmu_close(const struct tested_pmu *pmu);

/* The set of counters that the survey left in `state`. */
uint64_t tested_pmu_in_state(const struct tested_pmu *pmu, enum pmc_state state);

#endif
