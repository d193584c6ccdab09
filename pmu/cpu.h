/* What this CPU's PMU claims to be (pmu_identify) and which parts of it work (pmu_probe). */
#ifndef PMU_CPU_H
#define PMU_CPU_H

#include "ops.h"
#include "slot.h"

enum pmu_vendor {
    PMU_VENDOR_OTHER, /* driven as Intel if it has leaf 0xA */
    PMU_VENDOR_INTEL,
    PMU_VENDOR_AMD,
    PMU_VENDOR_HYGON,
    PMU_VENDOR_ZHAOXIN, /* and VIA */
};

/* Microarchitectures, as far as their PMUs differ. A number is kept, so new ones come last. */
enum pmu_core {
    PMU_CORE_UNKNOWN, /* gets the architectural events that its CPUID offers */
    PMU_CORE_YONAH,
    PMU_CORE_CORE2,
    PMU_CORE_NEHALEM,
    PMU_CORE_WESTMERE,
    PMU_CORE_SANDY_BRIDGE,
    PMU_CORE_IVY_BRIDGE,
    PMU_CORE_HASWELL,
    PMU_CORE_BROADWELL,
    PMU_CORE_SKYLAKE,  /* to Comet Lake and Cascade Lake */
    PMU_CORE_ICE_LAKE, /* with Tiger Lake and Rocket Lake */
    PMU_CORE_GOLDEN_COVE,
    PMU_CORE_REDWOOD_COVE,
    PMU_CORE_LION_COVE,
    PMU_CORE_BONNELL,
    PMU_CORE_SILVERMONT,
    PMU_CORE_KNIGHTS_LANDING,
    PMU_CORE_GOLDMONT,
    PMU_CORE_GOLDMONT_PLUS,
    PMU_CORE_TREMONT,
    PMU_CORE_GRACEMONT,
    PMU_CORE_CRESTMONT,
    PMU_CORE_SKYMONT,
    PMU_CORE_K7,
    PMU_CORE_K8,
    PMU_CORE_K10, /* families 10h and 12h */
    PMU_CORE_BOBCAT,
    PMU_CORE_BULLDOZER, /* all of family 15h */
    PMU_CORE_JAGUAR,
    PMU_CORE_ZEN1, /* with Hygon */
    PMU_CORE_ZEN2,
    PMU_CORE_ZEN3,
    PMU_CORE_ZEN4,
    PMU_CORE_ZEN5,
    PMU_CORE_ZHAOXIN_UNKNOWN,
    PMU_CORE_ZXC,
    PMU_CORE_ZXD,
    PMU_CORE_ZXE,
    PMU_CORE_YONGFENG, /* with Shijidadao, the KX-7000 */
    PMU_CORE_COUGAR_COVE,
    PMU_CORE_PANTHER_COVE,
    PMU_CORE_COYOTE_COVE,
    PMU_CORE_DARKMONT,
    PMU_CORE_ARCTIC_WOLF,
    PMU_CORE_ZEN6, /* and later */
    PMU_CORES,
};

/* In the order above, but with each core after Yongfeng behind the one that it succeeds. */
bool pmu_core_is_between(enum pmu_core core, enum pmu_core first, enum pmu_core last);

/* CPUID leaf 0x1A's core type on a hybrid part. */
enum pmu_core_type {
    PMU_CORE_TYPE_ONLY = 0, /* not a hybrid */
    PMU_CORE_TYPE_ATOM = 0x20,
    PMU_CORE_TYPE_CORE = 0x40,
};

enum pmu_feature {
    PMU_HAS_GLOBAL_CONTROL = 1 << 0, /* Intel version 2 on, AMD PerfMonV2 */
    PMU_HAS_AMD_REGISTERS = 1 << 1,
    PMU_HAS_PERFCTR_CORE = 1 << 2, /* AMD's interleaved addresses */
    PMU_HAS_CAPABILITIES_MSR = 1 << 3,
    PMU_HAS_FULL_WIDTH_WRITE = 1 << 4, /* on Intel before version 6, known only after the probe */
    PMU_HAS_LFENCE = 1 << 5,
    PMU_HAS_APERF_MPERF = 1 << 6,
    PMU_HAS_SMI_COUNT = 1 << 7,
    PMU_HAS_OFFCORE_MSRS = 1 << 8, /* the probe clears each of these three if its MSR faults */
    PMU_HAS_LOAD_LATENCY_MSR = 1 << 9,
    PMU_HAS_FRONTEND_MSR = 1 << 10,
    PMU_HAS_V6_ADDRESSES = 1 << 11,
    /* The embedder sets this one if it hands precise events to extra/precise.h. Without it they are
     * made PMU_NOT_SUPPORTED. */
    PMU_TAKES_PRECISE_EVENTS = 1 << 12,
};

enum pmu_quirk {
    PMU_QUIRK_UNMASK_MID = 1 << 0,  /* the handler unmasks just before it restarts the counters */
    PMU_QUIRK_UNMASK_LATE = 1 << 1, /* it unmasks just after; with neither quirk, on entry */
    PMU_QUIRK_ACK_ENABLED = 1 << 2, /* status clears only while global control is on */
    PMU_QUIRK_TSX_FORCE_ABORT = 1 << 3, /* microcode may use general counter 3 */
    PMU_QUIRK_FLUSH_COUNTERS = 1 << 4,  /* errata AAK100, AAP53, BD53 */
    PMU_QUIRK_UPPER_NEED_OS = 1 << 5,   /* general counters 4-7 stay at 0 without the OS bit */
    PMU_QUIRK_SAMPLE_ALONE = 1 << 6,    /* erratum 1023 */
    PMU_QUIRK_OVERCOUNTS = 1 << 7,      /* retire events can be a little high: allow a tolerance */
    PMU_QUIRK_FIXED_ASSUMED = 1 << 8,   /* there are more fixed counters than CPUID says */
    PMU_QUIRK_HYBRID_EXTRA = 1 << 9,    /* a P-core with more counters than leaf 0xA says */
};

struct pmu_caps {
    enum pmu_vendor vendor;
    char vendor_id[13]; /* "GenuineIntel" */
    uint32_t family, model, stepping;
    enum pmu_core core;
    enum pmu_core_type core_type;
    const char *core_name; /* "Skylake", "Zen 2" */
    bool hypervisor;       /* CPUID's hypervisor bit */

    unsigned version;  /* leaf 0xA's; on AMD, 2 with PerfMonV2 and otherwise 0 */
    uint32_t counters; /* the slots that are enumerated */
    uint32_t usable;   /* the slots to plan with, clocks included; the probe narrows it */
    unsigned general_width, fixed_width;
    uint32_t architectural_events; /* Intel: bit i is set if leaf 0xA's event i exists */
    uint64_t select_bits;          /* the bits that an event's `select` may have */
    uint32_t features;             /* enum pmu_feature */
    uint32_t quirks;               /* enum pmu_quirk */
};

/* Decodes CPUID, and uses no other operation. `counters` is 0 if no PMU is enumerated. */
void pmu_identify(const struct pmu_ops *ops, struct pmu_caps *caps);

/* Why a PMU is unusable. */
enum pmu_cause {
    PMU_CAUSE_NOT_PROBED,     /* a zeroed or restored struct pmu */
    PMU_CAUSE_NONE,           /* it is usable */
    PMU_CAUSE_NOT_ENUMERATED, /* CPUID offers no PMU */
    PMU_CAUSE_READS_FAULT,
    PMU_CAUSE_WRITES_FAULT,
    PMU_CAUSE_WRITES_IGNORED,
    PMU_CAUSE_NOT_COUNTING,
    PMU_CAUSE_MISCOUNTING, /* a known loop's count is far out */
    PMU_CAUSE_FIRMWARE,    /* firmware is using every counter */
};

enum pmu_probe_flag {
    PMU_TAKE_FIRMWARE_COUNTERS = 1 << 0, /* stop and use them, until pmu_restore() */
    PMU_CAUTIOUS = 1 << 1, /* write no MSR outside the PMU, and use only what CPUID enumerates */
};

enum {
    PMU_MAX_SAVED_MSRS = 2 * PMU_MAX_COUNTERS + 8
};

/* One CPU's PMU. Callers may read the members above the line. */
struct pmu {
    struct pmu_caps caps;
    enum pmu_cause cause;
    uint32_t firmware;     /* slots that firmware had running, taken or not */
    uint32_t dead;         /* slots that failed the probe */
    uint32_t crowded;      /* slots that count alone, but are left out so that the rest count */
    bool frozen_in_smm;    /* the counters leave out System Management Mode */
    uint64_t idle_control; /* global control with only firmware's counters enabled */
    uint32_t rejected_msr; /* the register behind the latest PMU_ERROR_REJECTED */
    /* ---- */
    struct pmu_ops ops;
    unsigned flags;
    uint32_t findings;
    uint32_t programmed, banked; /* the counters in use by a pass, and by a bank */
    uint32_t apic_id;            /* of the CPU that was probed */
    unsigned banks_opened;
    unsigned passes_ended; /* how often a loaded pass has been disabled or replaced */
    bool has_x2apic_id;
    uint64_t idle_fixed_control;
    unsigned saved_count;
    struct pmu_saved_msr {
        uint32_t msr;
        uint64_t value;
    } saved[PMU_MAX_SAVED_MSRS];
};

/*
 * Identifies the CPU, then trusts nothing: it finds the counters that firmware is using, writes
 * and reads back the others, and counts a known loop on each alone and on all together. It never
 * executes RDPMC, and takes under 200,000 instructions on a healthy PMU. `ops` is copied.
 *
 * PMU_OK means that at least one counter works; caps.usable names them, and they are stopped.
 * After PMU_ERROR_UNUSABLE the registers are as they were found, `caps` still describes the CPU
 * and caps.usable holds no counter. Either way `pmu` now belongs to the calling CPU.
 */
enum pmu_result pmu_probe(struct pmu *pmu, const struct pmu_ops *ops, unsigned flags);

/* Puts back every register that the library changed. Probe again before further use. */
void pmu_restore(struct pmu *pmu);

/* A static sentence with the cause of an unusable PMU and what to try; NULL if it is usable. */
const char *pmu_cause_text(const struct pmu *pmu);

enum {
    PMU_FINDING_SIZE = 256
};

/*
 * Writes the index-th thing that a person should know about this PMU (counters that are owned or
 * dead, errata handled) as a string with no newline. Returns false when there are no more.
 */
bool pmu_finding(const struct pmu *pmu, unsigned index, char text[PMU_FINDING_SIZE]);

/* Where a slot's registers are. A fixed counter or a clock has no select register: 0. */
uint32_t pmu_select_msr(const struct pmu_caps *caps, unsigned slot);
uint32_t pmu_counter_msr(const struct pmu_caps *caps, unsigned slot); /* full-width, if any */
uint32_t pmu_rdpmc_index(unsigned slot);                              /* counters only */

/* All ones in a slot's width. */
uint64_t pmu_width_mask(const struct pmu_caps *caps, unsigned slot);

#endif
