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
        .features = HAS_INTEL | HAS_HYPERVISOR,
        .family = 6,
        .models = {0x4d, 0x5f, 0x86, 0xaf, 0xdd},
        .excess_percent = 100,
    },
    {
        .checks = "exact.*",
        .reason = "Zen 1 and Zen 2 may overcount retired events (errata 990 and 1291)",
        .features = HAS_AMD,
        .family = 0x17,
        .excess_percent = 1,
    },
    {
        .checks = "pmi.two-counters",
        .reason = "Zen 1 can lose an interrupt while two counters are enabled (erratum 1023)",
        .features = HAS_AMD,
        .family = 0x17,
        .models = {0x01, 0x08, 0x11, 0x18, 0x20},
    },
    {
        .checks = "*user*",
        .reason = "Broadwell's counters 4 to 7 stay at zero without the OS bit",
        .features = HAS_INTEL,
        .family = 6,
        .models = {0x3d, 0x47, 0x4f, 0x56},
        .counters = 0xf0,
    },
    {
        .checks = "overflow.status-set",
        .reason = "KVM long offered AMD's PerfMonV2 without its status-set register",
        .features = HAS_AMD | HAS_KVM,
    },
    {0},
};

static bool covers_model(const struct deviation *row, unsigned model)
{
    for (const uint8_t *listed = row->models; *listed; listed++)
        if (*listed == model)
            return true;
    return !row->models[0];
}

const struct deviation *deviation_find(const char *check, const struct tested_pmu *pmu,
                                       const struct pmc *pmc)
{
    for (const struct deviation *row = deviations; row->checks; row++)
        if (name_matches(check, row->checks) && tested_pmu_has(pmu, row->features) &&
            (!row->family || row->family == pmu->family) && covers_model(row, pmu->model) &&
            (!row->counters || (pmc && pmc->bit & row->counters)))
            return row;
    return NULL;
}
