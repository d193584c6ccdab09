/*
 * A PMU behind the table of operations. Its addresses and bits are written out from the manuals,
 * not taken from the library, and it faults on what real CPUs or KVM fault on.
 */
#ifndef TESTS_UNIT_PMU_MOCK_H
#define TESTS_UNIT_PMU_MOCK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "pmu/pmu.h"

/* Every cmocka test takes a `state`, and none of these needs it. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Leaf 1's EAX. */
enum {
    YONAH = 0x6e8,
    PENRYN = 0x10676,
    NEHALEM = 0x106a5,
    SANDY_BRIDGE = 0x206a7,
    HASWELL_EP = 0x306f2,
    BROADWELL_EP = 0x406f1,
    SKYLAKE = 0x506e3,
    ICE_LAKE = 0x706e5,
    SAPPHIRE_RAPIDS = 0x806f8,
    ALDER_LAKE = 0x90672,
    LUNAR_LAKE = 0xb06d1,
    K8 = 0x20ff2,
    BULLDOZER = 0x600f20,
    ZEN1 = 0x800f11,
    ZEN2 = 0x870f10,
    ZEN4 = 0xa60f12,
    ZEN5 = 0xb40f40,
};

enum mock_fault {
    MOCK_HEALTHY,
    MOCK_READS_FAULT,
    MOCK_WRITES_FAULT, /* and reads give 0 */
    MOCK_WRITES_IGNORED,
};

struct mock {
    struct pmu_ops ops;
    struct pmu pmu;

    struct mock_leaf {
        uint32_t leaf, subleaf;
        struct pmu_cpuid value;
    } leaves[64];
    size_t leaf_count;
    struct mock_msr {
        uint32_t msr;
        uint64_t value;
    } plain[16]; /* other MSRs that exist; 0 ends the list */

    bool amd, interleaved, global, v6, wide_legacy_writes;
    uint32_t slots;
    unsigned width;
    struct mock_registers {
        uint64_t select[PMU_MAX_GENERAL], counter[PMU_MAX_COUNTERS];
        uint64_t fixed_control, control, status;
    } is;

    enum mock_fault fault;
    uint32_t dead;    /* slots that never count */
    uint32_t starved; /* slots that do not count while every counter is enabled */
    uint64_t ambient; /* events that pass unseen before each snapshot or stop: the probe's loop */
    bool speculates_locks; /* Zen's SpecLockMap, unless LS_CFG turns it off */
    bool masked;           /* the LVT entry */
    bool pending;          /* an interrupt has been raised */
    bool user_rdpmc;       /* CR4.PCE */
    unsigned faults;       /* how many accesses raised #GP */
    uint32_t stopped;      /* slots that a write has ever stopped */
    unsigned raised;       /* interrupts so far, each of which also sets `pending` */
    uint32_t raised_by;    /* slots that have raised one, until a test clears their bits */
    bool distinct_rates;   /* each event goes at its mock_rate(), and not all at 1 */
    /* If set, runs before and after each MSR access, as other code or an interrupt could. */
    void (*between_accesses)(struct mock *mock);
    /* Accesses: C global control, S status, A its clearing, r and w a counter, U the unmask. */
    char trace[64];
};

/* Each starts afresh, in the reset state. `general` and `fixed` are counts. */
struct mock *mock_intel(uint32_t signature, unsigned version, unsigned general, unsigned fixed);
struct mock *mock_amd(uint32_t signature, unsigned general, bool v2);
struct mock *mock_skylake(void);

/* One core of Lunar Lake: 10 + 4 counters, or 8 + 6 with a hole. */
struct mock *mock_lunar_lake(bool p_core);

/* Has only the CPUID of a `cpuid -r` dump in $BAREPERF_TEST_DATA/cpuid. */
struct mock *mock_from_dump(const char *name);

/* Makes `copy` a CPU like `model`, which has not been probed, with that APIC ID. */
struct mock *mock_another_cpu(struct mock *copy, const struct mock *model, unsigned apic_id);

/* In a test that names either, they are the library's TSC and, if set, what happens as it spins. */
extern uint64_t mock_tsc;
extern void (*mock_spin)(void);

/* A CPUID leaf or a plain MSR, added if it is new. */
struct pmu_cpuid *mock_leaf(struct mock *mock, uint32_t leaf, uint32_t subleaf);
uint64_t *mock_msr(struct mock *mock, uint32_t msr);
void mock_vendor(struct mock *mock, const char *vendor);
void mock_hypervisor(struct mock *mock);

/* Probes with the known loop simulated. mock_ready() asserts success. */
enum pmu_result mock_probe(struct mock *mock, unsigned flags);
struct pmu *mock_ready(struct mock *mock);

/* The slots that are enabled now. */
uint32_t mock_running(const struct mock *mock);

/* Lets `events` of every kind happen. */
void mock_run(struct mock *mock, uint64_t events);

/* With `distinct_rates`: how many times as often the event with this select happens. */
uint64_t mock_rate(uint64_t select);

/* Whether one of the probe's findings contains `text`. */
bool mock_found(const struct mock *mock, const char *text);

#endif
