/* The stages of pmu_probe(), and what they record for pmu_finding(). */
#ifndef PMU_PROBE_H
#define PMU_PROBE_H

#include "../cpu.h"

enum pmu_finding_bit {
    PMU_FOUND_CPUID_LIMIT = 1 << 0,
    PMU_FOUND_NO_GLOBAL_CONTROL = 1 << 1,
    PMU_FOUND_TSX_ABORTS = 1 << 2,
    PMU_FOUND_TSX_HAS_COUNTER = 1 << 3,
    PMU_FOUND_WEAK_LFENCE = 1 << 4,
    PMU_FOUND_SPEC_LOCK_MAP = 1 << 5,
    PMU_FOUND_SPEC_LOCK_MAP_OFF = 1 << 6,
};

/* Withdraws the optional features that fault or stand still: clocks, aliases, filter registers. */
void pmu_verify_features(struct pmu *pmu);

/* Lifts firmware's limit on CPUID leaves. Returns whether there was one. */
bool pmu_lift_cpuid_limit(struct pmu *pmu);

/* Sets up what lies outside the counters: TSX force-abort, the freeze bits, AMD's LFENCE. */
void pmu_prepare_cpu(struct pmu *pmu);

/* Counts the known loop, and drops from caps.usable what fails. Returns why, should all fail. */
enum pmu_cause pmu_test_counters(struct pmu *pmu);

/* Turns off Zen's speculative locks, which spoil its counts, or else says that they are on. */
void pmu_test_spec_lock_map(struct pmu *pmu);

#endif
