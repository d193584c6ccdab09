#include "kernel/check/known.h"

#include "lib/string.h"

const struct deviation deviations[] = {
    {
        .checks = "exact.intercepted",
        .reason = "AMD CPUs count the hypervisor's VMRUN as an instruction of the guest",
        .features = HAS_AMD | HAS_HYPERVISOR,
        .excess_percent = 25,
    },
    {
        .checks = "exact.intercepted",
        .reason = "some Atom cores overcount instructions at VM entry and exit",
        .features = IS_ATOM | HAS_HYPERVISOR,
        .excess_percent = 100,
    },
    {
        .checks = "exact.window",
        .reason = "some Atom cores count the VM entry and exit at a window's ends",
        .features = IS_ATOM | HAS_HYPERVISOR,
        .excess_percent = 1,
    },
    {
        .checks = "exact.*",
        .reason = "Zen 1 and Zen 2 may overcount retired events (errata 990 and 1291)",
        .features = IS_ZEN_1_OR_2,
        .excess_percent = 1,
    },
    {
        .checks = "pmi.two-counters",
        .reason = "Zen 1 can lose an interrupt while two counters are enabled (erratum 1023)",
        .features = IS_ZEN_1,
    },
    {
        .checks = "*user*",
        .reason = "Broadwell's counters 4 to 7 stay at zero without the OS bit",
        .features = IS_BROADWELL,
        .counters = 0xf0,
    },
    {
        .checks = "overflow.status-set",
        .reason = "KVM long offered AMD's PerfMonV2 without its status-set register",
        .features = HAS_AMD | HAS_KVM,
    },
    {
        .checks = "select.guest-only",
        .reason = "KVM has GuestOnly and HostOnly only where it passes the PMU through",
        .features = HAS_KVM | HAS_TRAPS,
    },
    {
        .checks = "period.branches-*",
        .reason = "KVM's trapped PMU takes a new period only from a counter that is stopped: stop "
                  "it before you write it",
        .features = HAS_KVM | HAS_TRAPS,
    },
    {0},
};

const struct deviation *deviation_find(const char *check, const struct tested_pmu *pmu,
                                       const struct pmc *pmc)
{
    for (const struct deviation *row = deviations; row->checks; row++)
        if (name_matches(check, row->checks) && tested_pmu_has(pmu, row->features) &&
            (!row->counters || (pmc && pmc->bit & row->counters)))
            return row;
    return NULL;
}
