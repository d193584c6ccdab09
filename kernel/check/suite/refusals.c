/* Accesses that must raise #GP. AMD does not promise that for reserved bits. */
#include "arch/guard.h"
#include "kernel/check/catalogue.h"

/* Reserved in every version, in the registers that each is used for here. */
#define RESERVED_BIT        BIT(63)
#define RESERVED_GLOBAL_BIT BIT(47)
#define NO_SUCH_COUNTER     63

/* Beyond these, an address may be another register's. See KVM's pmu_counters_test.c. */
#define MOST_WITH_PROMISE 8

static void judge(struct trial *trial, bool accepted)
{
    trial_expect(trial, "#GP");
    trial_observe(trial, !accepted, accepted ? "no exception" : "#GP");
}

static void select_bits(struct trial *trial)
{
    judge(trial, msr_try_write(trial->pmc->select_msr, RESERVED_BIT));
}

static void fixed_control_bits(struct trial *trial)
{
    uint64_t found = trial->pmu->saved_fixed_control;

    judge(trial, msr_try_write(IA32_FIXED_CTR_CTRL, found | RESERVED_BIT));
    wrmsr(IA32_FIXED_CTR_CTRL, found);
}

static void global_control_bits(struct trial *trial)
{
    judge(trial,
          msr_try_write(IA32_PERF_GLOBAL_CTRL, trial->pmu->saved_control | RESERVED_GLOBAL_BIT));
}

static void status_clear_bits(struct trial *trial)
{
    judge(trial, msr_try_write(IA32_PERF_GLOBAL_OVF_CTRL, RESERVED_GLOBAL_BIT));
}

static void status_is_read_only(struct trial *trial)
{
    judge(trial, msr_try_write(IA32_PERF_GLOBAL_STATUS, 0));
}

static void bits_above_width(struct trial *trial)
{
    if (trial->pmc->width < 64)
        judge(trial, msr_try_write(trial->pmc->wide_msr, BIT(trial->pmc->width)));
}

static void absent_select(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    unsigned index = __builtin_ctzl(~pmu->advertised);
    uint64_t value;

    if (index >= MOST_WITH_PROMISE)
        trial_skip(trial, "fewer than 8 general counters");
    else if (tested_pmu_has(pmu, HAS_VERSION_6))
        judge(trial, msr_try_read(IA32_PMC_GP_CFG_A(index), &value));
    else if (tested_pmu_has(pmu, HAS_INTEL))
        judge(trial, msr_try_read(IA32_PERFEVTSEL(index), &value));
    else if (tested_pmu_has(pmu, HAS_PERFCTR_CORE))
        judge(trial, msr_try_read(AMD_PERF_CTL(index), &value));
    else
        trial_skip(trial, "an Intel CPU or AMD's PerfCtrCore");
}

static void read_counter(void *index)
{
    rdpmc(*(const uint32_t *)index);
}

static void refuses_rdpmc(struct trial *trial, uint32_t index)
{
    struct fault fault;

    if (guard_call(read_counter, &index, &fault))
        judge(trial, true);
    else if (fault.frame.vector == VECTOR_GENERAL_PROTECTION)
        judge(trial, false);
    else
        trial_register(trial, fault.frame.vector, VECTOR_GENERAL_PROTECTION);
}

static void absent_rdpmc(struct trial *trial)
{
    refuses_rdpmc(trial, NO_SUCH_COUNTER);
}

/* Old silicon may ignore the bit, so this is asked only where the counters are trapped. */
static void absent_fast_rdpmc(struct trial *trial)
{
    refuses_rdpmc(trial, RDPMC_FAST);
}

/* clang-format off */
const struct check refusal_checks[] = {
    {"reserved.select", "Setting bit 63 of an event select raises #GP.",
     select_bits, CAUSE_RESERVED, .scope = ON_GENERAL, .needs = HAS_INTEL},
    {"reserved.fixed-control", "Setting bit 63 of IA32_FIXED_CTR_CTRL raises #GP.",
     fixed_control_bits, CAUSE_RESERVED, .scope = ON_PMU, .needs = HAS_INTEL | HAS_FIXED},
    {"reserved.global-control", "Enabling a counter that does not exist raises #GP.",
     global_control_bits, CAUSE_RESERVED, .scope = ON_PMU, .needs = HAS_INTEL | HAS_GLOBAL},
    {"reserved.status-clear", "Clearing the status of a counter that does not exist raises #GP.",
     status_clear_bits, CAUSE_RESERVED, .scope = ON_PMU, .needs = HAS_INTEL | HAS_GLOBAL},
    {"reserved.status", "Writing IA32_PERF_GLOBAL_STATUS raises #GP.",
     status_is_read_only, CAUSE_RESERVED, .scope = ON_PMU, .needs = HAS_INTEL | HAS_GLOBAL},
    {"reserved.above-width", "Setting a bit of IA32_A_PMCx above the width raises #GP.",
     bits_above_width, CAUSE_RESERVED, .scope = ON_GENERAL, .needs = HAS_INTEL | HAS_FULL_WRITE},
    {"absent.select", "Reading the event select after the last one raises #GP.",
     absent_select, CAUSE_PHANTOM, .scope = ON_PMU},
    {"absent.rdpmc", "RDPMC of counter 63 raises #GP.",
     absent_rdpmc, CAUSE_PHANTOM, .scope = ON_PMU},
    {"absent.fast-rdpmc", "RDPMC with bit 31 of ECX, the Pentium 4's 32-bit read, raises #GP.",
     absent_fast_rdpmc, CAUSE_PHANTOM, .scope = ON_PMU, .needs = HAS_TRAPS},
    {0},
};
/* clang-format on */
