/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of one emulated CPU's PMU, and the contracts between the parts of the model.
 *
 * Translated code only adds up what happens: instructions, time and signals. timeline.c settles
 * those sums into the counters whenever they could be observed, which is at an access to a
 * register, a change of ring, or the earliest moment at which a counter could overflow.
 */
#ifndef PMU_PMU_H
#define PMU_PMU_H

#include "cpu.h"

#include "caches.h"
#include "core.h"
#include "defects.h"
#include "events.h"
#include "pipeline.h"
#include "precise.h"
#include "predictor.h"

/* Such a function is inlined into a copy of its caller for each usual `detail`. */
#define STEP static inline QEMU_ALWAYS_INLINE

/* What an instruction takes off a budget. A branch takes 1 more. */
#define BUDGET_INSTRUCTION (INT64_C(1) << 22)

#define L3_COUNTERS    6
#define SLOTS_COUNTER  3
#define TOPDOWN_FIELDS 8

/* Spare bits of hflags, so that QEMU keeps these translations apart from the plain ones. */
#define HF_PMU_TRACED_MASK  (1u << 29)
#define HF_PMU_STEPPED_MASK (1u << 30) /* see precise.c */

#define SELECT_USR        BIT_ULL(16)
#define SELECT_OS         BIT_ULL(17)
#define SELECT_EDGE       BIT_ULL(18)
#define SELECT_INT        BIT_ULL(20)
#define SELECT_ANY_THREAD BIT_ULL(21)
#define SELECT_ENABLE     BIT_ULL(22)
#define SELECT_INVERT     BIT_ULL(23)
#define SELECT_IN_TX      BIT_ULL(32)
#define SELECT_IN_TX_CP   BIT_ULL(33)
#define SELECT_ADAPTIVE   BIT_ULL(34)
#define SELECT_EQUAL      BIT_ULL(36)
#define SELECT_GUEST_ONLY BIT_ULL(40)
#define SELECT_HOST_ONLY  BIT_ULL(41)

#define FIXED_OS         1u
#define FIXED_USR        2u
#define FIXED_ANY_THREAD 4u
#define FIXED_INT        8u
#define FIXED_ADAPTIVE   BIT_ULL(32)
#define FIRST_FIXED_BIT  32 /* in the global registers */

#define STATUS_LBR_FROZEN        BIT_ULL(58)
#define STATUS_COUNTERS_FROZEN   BIT_ULL(59)
#define STATUS_BUFFER            BIT_ULL(62)
#define DEBUGCTL_LBR             BIT_ULL(0)
#define DEBUGCTL_FREEZE_LBRS     BIT_ULL(11)
#define DEBUGCTL_FREEZE_ON_PMI   BIT_ULL(12)
#define DEBUGCTL_FREEZE_IN_SMM   BIT_ULL(14)
#define CAPABILITY_SMM_FREEZE    BIT(12)
#define CAPABILITY_FULL_WIDTH    BIT(13)
#define CAPABILITY_PEBS_BASELINE BIT(14)
#define CAPABILITY_METRICS       BIT(15)
#define CONTROL_METRICS          BIT_ULL(48)
#define MISC_ENABLE_LIMIT_CPUID  BIT_ULL(22)

#define CPUID_6_EAX_TURBO        BIT(1)
#define CPUID_6_EAX_HWP          BIT(7)
#define CPUID_6_EAX_HWP_EPP      BIT(10)
#define CPUID_APM_HW_PSTATE      BIT(7)
#define CPUID_APM_BOOST          BIT(9)
#define CPUID_APM_RAPL           BIT(14)
#define CPUID_EXT3_PERF_L3       BIT(28)
#define CPUID_8000_0008_EBX_CPPC BIT(27)

typedef enum Context {
    CONTEXT_KERNEL,
    CONTEXT_USER,
    CONTEXT_GUEST_KERNEL,
    CONTEXT_GUEST_USER,
    CONTEXT_SMM,
    CONTEXT_COUNT
} Context;

/* What traced code sees to. It does only what a running counter needs. */
typedef enum Detail {
    DETAIL_PREDICTOR = 1 << 0,
    DETAIL_CACHES = 1 << 1,
    DETAIL_PIPELINE = 1 << 2,
    DETAIL_MISSES = DETAIL_PREDICTOR | DETAIL_CACHES,
    DETAIL_TIME = DETAIL_MISSES | DETAIL_PIPELINE,
    DETAIL_KINDS = 1 << 3, /* of branches, and of accesses that hit */
    DETAIL_SLOTS = 1 << 4,
    DETAIL_SHARING = 1 << 5,
    DETAIL_NMI_LOG = 1 << 6,
    DETAIL_STEPS = 1 << 7,
    DETAIL_BRANCH_RECORDS = 1 << 8,
} Detail;

typedef struct Counter {
    uint64_t value;
    uint64_t written;    /* what software last put there */
    uint64_t mask;       /* the bits that it has */
    uint64_t global_bit; /* its place in the global registers */
    uint64_t selector;   /* a fixed counter's control bits are translated into this form too */
    Event event;
    unsigned contexts;  /* bitmap of where it counts at present */
    uint64_t remainder; /* occurrences short of event.divisor */
    uint64_t backlog;   /* events that threshold logic has yet to place in a cycle */
    bool asserted;      /* threshold logic's output in the last cycle */
    bool is_precise;    /* an overflow arms it, and the next event is then recorded */
    bool is_armed;
} Counter;

/* Registers of which the model only keeps the value, or reads a bit. */
typedef enum Setting {
    SETTING_DEBUGCTL,
    SETTING_OFFCORE_0,
    SETTING_OFFCORE_1,
    SETTING_LOAD_LATENCY,
    SETTING_FRONT_END,
    SETTING_TSX_FORCE_ABORT,
    SETTING_PREFETCH,
    SETTING_HARDWARE_CONFIG,
    SETTING_DECODE_CONFIG,
    SETTING_PERF_CONTROL,         /* Intel's ratio, or AMD's P-state */
    SETTING_SPEED_REQUEST_ENABLE, /* HWP or CPPC, which then take its place */
    SETTING_SPEED_REQUEST,
    SETTING_COUNT
} Setting;

typedef struct NmiLog {
    FILE *file; /* NULL unless the CPU's `nmi-log` property names one */
    enum {
        NMI_IDLE,
        NMI_PENDING,
        NMI_HANDLING
    } phase;
    uint64_t first_instruction;
    unsigned accesses;
} NmiLog;

typedef struct Pmu {
    /* A block settles first if its context's budget is spent or, if traced, at the deadline. */
    int64_t budget[CONTEXT_COUNT], granted[CONTEXT_COUNT];
    uint64_t slow_cycles; /* of the serialising instructions in plain blocks */
    uint64_t deadline[CONTEXT_COUNT];
    uint64_t addresses[MAX_SEGMENT_ACCESSES]; /* of the running segment */

    uint64_t instructions;
    uint64_t clock; /* in issue slots: when the latest instruction retired */
    uint64_t pending[SIGNAL_COUNT];

    Context context;
    bool observed;   /* a counter counts in this context */
    unsigned detail; /* what those need */
    uint64_t settled_instructions, settled_clock;
    unsigned speed_percent; /* of the TSC's rate */
    uint64_t reference_fraction;
    uint64_t aperf, mperf, tsc;
    /*
     * The TSC is real time until the guest first touches a PMU register. Firmware and boot loaders
     * wait for it in bare loops, which in modelled time would last a hundred times too long.
     */
    bool tsc_is_modelled;
    /*
     * Where leaf 0x15 relates the TSC to a crystal, the APIC timer runs from that, but only once
     * the guest has asked. QEMU's UEFI firmware never does, and takes QEMU's 1 GHz for granted.
     */
    bool has_told_rates;
    int64_t real_time_ns; /* when the TSC last took real time in, or a halt began */
    uint64_t late_pmi_at; /* the instruction count at which a delayed PMI is due, or 0 */

    bool has_company;
    uint64_t pace, turn_cycles, turn_ends_at; /* see sharing.c */

    Counter general[MAX_GENERAL], fixed[MAX_FIXED], l3[L3_COUNTERS], ibs_counter;
    Counter *running[MAX_GENERAL + MAX_FIXED + L3_COUNTERS + 1];
    uint64_t topdown[TOPDOWN_FIELDS]; /* slots */
    unsigned running_count;
    uint64_t fixed_control, global_control, global_status;
    uint64_t settings[SETTING_COUNT];

    Pebs pebs;
    Ibs ibs;
    Lbr lbr;
    Retired retired;
    bool has_taken_line; /* from another CPU, since the last settling */

    struct {
        uint64_t overcount_remainder;
        uint64_t foreign_instructions, foreign_slots;
        uint64_t stretch, long_stretches;
        uint64_t interrupts;
    } defect_state;

    NmiLog nmi_log;
    uint64_t fetched_line, string_lines[2]; /* the latest; the second by whether it was stored */
    Pipeline pipeline;
    Caches caches;
    Predictor predictor;
    const Core *core;
    Defects defects;
} Pmu;

typedef struct PmuCPU {
    X86CPU parent;
    Pmu pmu;
    Core core;
    char *cores_property, *faults_property, *nmi_log_property;
} PmuCPU;

static inline Pmu *pmu_of(CPUX86State *env)
{
    return &container_of(env, PmuCPU, parent.env)->pmu;
}

static inline X86CPU *pmu_cpu(Pmu *pmu)
{
    return &container_of(pmu, PmuCPU, pmu)->parent;
}

static inline bool has_defect(const Pmu *pmu, Defect defect)
{
    return pmu->defects.kinds & BIT_ULL(defect);
}

static inline Context context_of(uint32_t hflags)
{
    if (hflags & HF_SMM_MASK) {
        return CONTEXT_SMM;
    }
    bool user = hflags & HF_CPL_MASK;

    if (hflags & HF_GUEST_MASK) {
        return user ? CONTEXT_GUEST_USER : CONTEXT_GUEST_KERNEL;
    }
    return user ? CONTEXT_USER : CONTEXT_KERNEL;
}

/* timeline.c */

/* So far, for any CPU. */
uint64_t timeline_instructions(const Pmu *pmu);
/* Brings counters and clocks up to date and starts a fresh cycle, as a serialising access does. */
void timeline_serialise(Pmu *pmu);
/* Decides whether to instrument, and when to settle next. Call it after any change of state. */
void timeline_rearm(Pmu *pmu);

/* counters.c */

void counters_reset(Pmu *pmu);
/* Works out from the control registers which counters run, and what they count. */
void counters_reprogram(Pmu *pmu);
/* As bits of the global registers. */
uint64_t counters_running(const Pmu *pmu);
/* Those that it needs to be given. */
uint64_t counter_signals(const Counter *counter);
void counter_write(Counter *counter, uint64_t value);
/* Credits the current context's counters with `signals`. True if one asks for an interrupt. */
bool counters_advance(Pmu *pmu, const uint64_t *signals);
/* A number of slots, at least 1, before which no counter can need attention. */
uint64_t counters_quiet_slots(const Pmu *pmu);

/* Adds 1, with no overflow. */
static inline void counter_add_silently(Counter *counter)
{
    counter->value = (counter->value + 1) & counter->mask;
}

/* The counters that exist, as bits of the global registers. */
static inline uint64_t counters_present(const Pmu *pmu)
{
    return pmu->core->general | (uint64_t)pmu->core->fixed << FIRST_FIXED_BIT;
}

static inline Counter *counter_of_bit(Pmu *pmu, unsigned bit)
{
    return bit < FIRST_FIXED_BIT ? &pmu->general[bit] : &pmu->fixed[bit - FIRST_FIXED_BIT];
}

static inline uint64_t sum_of_signals(const uint64_t *signals, uint64_t which)
{
    uint64_t sum = 0;

    for (; which; which &= which - 1) {
        sum += signals[ctz64(which)];
    }
    return sum;
}

/* topdown.c */

/* Whenever fixed counter 3 has advanced. */
void topdown_advance(Pmu *pmu, const uint64_t *signals);
uint64_t topdown_read(const Pmu *pmu);
void topdown_write(Pmu *pmu, uint64_t value);

/* pmi.c */

/* After an overflow. A defect may put its delivery off until `late_pmi_at`. */
void pmi_request(Pmu *pmu);
void pmi_deliver(Pmu *pmu);

/* precise.c */

/* With less room than this, the counter could overflow within one block. 0 unless it is precise. */
uint64_t precise_margin(const Counter *counter);
bool precise_needs_steps(const Pmu *pmu);
/* For each segment, while it does. */
void precise_note(Pmu *pmu, const Segment *segment, Signal branch, Ending ending);
/* After the counters have advanced: takes the samples that are due. */
void precise_settle(Pmu *pmu);
uint64_t precise_next_address(Pmu *pmu);
uint64_t precise_data_address(const Pmu *pmu, const Access *access);

/* pebs.c */

bool pebs_exists(const Core *core);
bool pebs_records(const Pmu *pmu, const Counter *counter);
/* The signals of the load-latency event on a general counter. */
uint64_t pebs_slow_loads(const Pmu *pmu, unsigned index);
/* Writes a record of `retired` for these counters, and reloads them. */
void pebs_assist(Pmu *pmu, uint64_t triggered);

/* ibs.c */

void ibs_reset_apic(Pmu *pmu);
/* What `ibs_counter` counts at present. */
Event ibs_event(const Pmu *pmu);
/* Makes `retired` the sampled op. */
void ibs_tag(Pmu *pmu);

/* lbr.c */

bool lbr_is_enabled(const Pmu *pmu);
bool lbr_takes_ring(const Pmu *pmu, Context context);
/* Where the entry is that has `age` newer ones. */
unsigned lbr_index(const Pmu *pmu, unsigned age);
void lbr_note(Pmu *pmu, const Segment *segment, Signal branch, uint64_t target, Ending ending);
void lbr_freeze(Pmu *pmu);

/* migration.c */

void migration_register(Pmu *pmu);

/* caches.c and predictor.c: a reset leaves them empty. */

void caches_reset(Pmu *pmu);
void predictor_reset(Pmu *pmu);
/* Makes CPUID's cache leaves show the modelled sizes. */
void caches_describe(CPUX86State *env);
void caches_forget_history(Pmu *pmu);
/* For a line that has `replaced` another tag in L1, or that another CPU may have. They give the
 * signals, of which the caller has given that for a hit. */
Found caches_find_data(Pmu *pmu, uint64_t line, uint64_t replaced, bool is_store, bool is_tail);
Found caches_find_code(Pmu *pmu, uint64_t line, uint64_t replaced);

/* One of the running segment's. */
STEP Found caches_access(Pmu *pmu, const AccessKinds *kinds, unsigned index, unsigned detail)
{
    uint64_t line = lru_tag(pmu->addresses[index], LINE_BITS);
    uint64_t replaced = l1_replace(pmu->caches.l1, line);

    if (likely(replaced == line && !(detail & DETAIL_SHARING))) {
        return (Found){LEVEL_L1};
    }
    return caches_find_data(pmu, line, replaced, kinds->stores >> index & 1,
                            kinds->tails >> index & 1);
}

/* tlb.c */

/* False if that took a page walk. */
bool tlb_translate(Pmu *pmu, uint64_t address);

/* trace.c */

/* The bytes that a string instruction has read or written. */
void trace_string(Pmu *pmu, uint64_t address, uint64_t size, bool is_store);
/* The part of a segment that has retired. It takes no time. */
void trace_before_fault(Pmu *pmu, uint64_t start, uint64_t end, unsigned accesses,
                        const AccessKinds *kinds);
/* When a counter starts, so that its count does not depend on what ran just before. */
void trace_forget_history(Pmu *pmu);

/* pipeline.c */

/* Lets all that is in flight finish. */
void pipeline_drain(Pmu *pmu);
/* The cycles that an access takes beyond a hit in L1, if it is alone. */
unsigned pipeline_latency(Found found);
/* For each line that missed, and then for the segment. */
void pipeline_fetch(Pmu *pmu, unsigned level, bool walks, bool is_next_line);
void pipeline_run(Pmu *pmu, const Segment *segment, Ending ending);

/* speed.c */

void speed_reset(Pmu *pmu);
/* Works out `speed_percent` from the registers. */
void speed_update(Pmu *pmu);

/* sharing.c */

/* Notes an access. True if it must get the line, or the right to change it, from another CPU. */
bool sharing_loses_line(Pmu *pmu, uint64_t line, bool is_store);
void sharing_forget_lines(void);
bool sharing_has_company(void);
/* Whether the machine's CPUs take turns. */
bool sharing_has_turns(void);
/* True if it is time to let the other CPUs run. */
bool sharing_ends_turn(Pmu *pmu);
/* Returns the cycles by which others had got ahead. */
uint64_t sharing_catch_up(Pmu *pmu);
/* Like counters_quiet_slots(), until that time. */
uint64_t sharing_quiet_slots(Pmu *pmu);

/* nmi_log.c */

bool nmi_log_open(NmiLog *log, const char *path, Error **errp);
/* Notices entry and return. Unless the phase is NMI_IDLE, it must run before every block. */
void nmi_log_follow(Pmu *pmu);
void nmi_log_memory_access(Pmu *pmu, uint64_t address);

/* cpuid.c */

/* Limits QEMU's CPU to the core's identity and features, before it is realised. */
void cpuid_configure(X86CPU *cpu, const Core *core);
void cpuid_set_apic_rate(const Pmu *pmu);

#endif
