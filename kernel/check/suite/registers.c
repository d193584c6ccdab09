/* Do the registers hold what is written, at every address they have? */
#include "kernel/check/catalogue.h"

#define WIDE_PATTERN UINT64_C(0x5a5a5a5a12345678)

/* The first of the bits in `fields` that does not read back alone, or 0. */
static uint64_t first_lost_bit(uint32_t msr, uint64_t base, uint64_t fields)
{
    for (; fields; fields &= fields - 1) {
        uint64_t bit = fields & -fields;

        wrmsr(msr, base | bit);
        if (rdmsr(msr) != (base | bit))
            return bit;
    }
    return 0;
}

static void holds_fields(struct trial *trial, uint32_t msr, uint64_t base, uint64_t fields)
{
    uint64_t lost = first_lost_bit(msr, base, fields);

    trial_expect(trial, "each bit reads back");
    if (lost)
        trial_observe(trial, false, "%#lx after writing %#lx", rdmsr(msr), base | lost);
    else
        trial_observe(trial, true, "%d bits do", __builtin_popcountl(fields));
}

static void select_fields(struct trial *trial)
{
    uint64_t fields = PERFEVTSEL_EVENT | PERFEVTSEL_BOTH_RINGS | PERFEVTSEL_EDGE | PERFEVTSEL_INT |
                      PERFEVTSEL_EN | PERFEVTSEL_INV | PERFEVTSEL_CMASK(0xff);

    holds_fields(trial, trial->pmc->select_msr, 0, fields);
}

static void select_high_event(struct trial *trial)
{
    holds_fields(trial, trial->pmc->select_msr, 0, PERFEVTSEL_AMD_HIGH);
}

static void select_guest_only(struct trial *trial)
{
    holds_fields(trial, trial->pmc->select_msr, 0,
                 PERFEVTSEL_AMD_GUEST_ONLY | PERFEVTSEL_AMD_HOST_ONLY);
}

static void fixed_fields(struct trial *trial)
{
    uint64_t fields = 0;

    FOR_EACH_PMC (pmc, trial->pmu)
        if (pmc->fixed && pmc->state == PMC_USABLE)
            fields |= (FIXED_CTRL_OS | FIXED_CTRL_USR | FIXED_CTRL_PMI)
                      << FIXED_CTRL_SHIFT(pmc->index);
    if (fields)
        holds_fields(trial, IA32_FIXED_CTR_CTRL, trial->pmu->saved_fixed_control & ~fields, fields);
}

static void global_fields(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;

    holds_fields(trial, pmu->control_msr, pmu->saved_control & ~pmu->usable, pmu->usable);
}

static void distinct(struct trial *trial)
{
    const struct pmc *written = trial->pmc;

    pmc_load(written, SURVEY_PATTERN);
    if (!written->fixed)
        wrmsr(written->select_msr, trial_select(trial));
    trial_counters(trial, pmc_changed_since_reset(trial->pmu), written->bit, "changed");
}

static void width(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    pmc_load(pmc, UINT64_MAX);
    uint64_t held = pmc_read(pmc);

    /* Without a full-width alias, only sign extension can set the upper bits. */
    if (!pmc->wide_msr && held == UINT32_MAX)
        trial->cause = CAUSE_SIGN;
    trial_register(trial, held, pmc_mask(pmc));
}

static void carries(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;
    unsigned last = pmc->wide_msr ? min_u64(pmc->width, 64) - 1 : 31;

    trial_expect(trial, "a carry into each of bits 31 to %u", last);
    for (unsigned bit = 31; bit <= last; bit++) {
        pmc_load(pmc, BIT(bit) - 2);
        pmc_start(pmc, trial_select(trial));
        work_random(PMC_PERIOD / 4);
        pmc_stop(pmc);
        if (pmc_read(pmc) >> bit != 1) {
            trial_observe(trial, false, "%#lx after counting up from %#lx", pmc_read(pmc),
                          BIT(bit) - 2);
            return;
        }
    }
    trial_observe(trial, true, "all %u", last - 30);
}

static void legacy_write(struct trial *trial, uint64_t written, uint64_t wanted)
{
    const struct pmc *pmc = trial->pmc;

    if (pmc->value_msr == pmc->wide_msr)
        return;
    wrmsr(pmc->value_msr, written);
    trial_register(trial, pmc_read(pmc), wanted & pmc_mask(pmc));
}

static void sign_extends(struct trial *trial)
{
    legacy_write(trial, 0x87654321, UINT64_C(0xffffffff87654321));
}

static void drops_upper_half(struct trial *trial)
{
    legacy_write(trial, WIDE_PATTERN & pmc_mask(trial->pmc), (uint32_t)WIDE_PATTERN);
}

/* Writes through one address and reads through another. */
static void same_register(struct trial *trial, uint32_t to, uint32_t from, uint64_t value)
{
    wrmsr(to, value);
    trial_register(trial, rdmsr(from), value);
}

static void full_width(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    if (pmc->wide_msr)
        same_register(trial, pmc->wide_msr, pmc->value_msr, WIDE_PATTERN & pmc_mask(pmc));
}

static void full_width_alias(struct trial *trial)
{
    same_register(trial, trial->pmc->value_msr, trial->pmc->wide_msr, SURVEY_PATTERN);
}

static void counter_alias(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    if (tested_pmu_has(trial->pmu, HAS_VERSION_6))
        same_register(trial, pmc->fixed ? IA32_PMC_FX_CTR(pmc->index) : IA32_PMC_GP_CTR(pmc->index),
                      pmc->value_msr, SURVEY_PATTERN);
    else if (tested_pmu_has(trial->pmu, HAS_PERFCTR_CORE) && pmc->index < AMD_LEGACY_COUNTERS)
        same_register(trial, AMD_LEGACY_CTR(pmc->index), pmc->value_msr, SURVEY_PATTERN);
    else
        trial_skip(trial, "Intel's version 6 or AMD's PerfCtrCore");
}

static void select_alias(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    if (tested_pmu_has(trial->pmu, HAS_VERSION_6))
        same_register(trial, IA32_PMC_GP_CFG_A(pmc->index), pmc->select_msr, trial_select(trial));
    else if (tested_pmu_has(trial->pmu, HAS_PERFCTR_CORE) && pmc->index < AMD_LEGACY_COUNTERS)
        same_register(trial, AMD_LEGACY_CTL(pmc->index), pmc->select_msr, trial_select(trial));
    else
        trial_skip(trial, "Intel's version 6 or AMD's PerfCtrCore");
}

static void rdpmc_matches(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    pmc_load(pmc, -(SURVEY_PATTERN + pmc->index + pmc->fixed * GLOBAL_FIRST_FIXED));
    uint64_t by_msr = pmc_read(pmc), by_rdpmc = rdpmc(pmc_rdpmc_index(pmc));

    trial_expect(trial, "what RDMSR returns");
    if (by_rdpmc == by_msr)
        trial_observe(trial, true, "the same");
    else
        trial_observe(trial, false, "%#lx, not %#lx", by_rdpmc, by_msr);
}

/* clang-format off */
const struct check register_checks[] = {
    {"select.fields", "Each defined bit of an event select reads back.",
     select_fields, CAUSE_FIELDS, .scope = ON_GENERAL},
    {"select.high-event", "Bits 35:32 of an AMD event select read back.",
     select_high_event, CAUSE_FIELDS, .needs = HAS_HIGH_EVENTS},
    {"select.guest-only", "With SVM, the GuestOnly and HostOnly bits of an event select read back.",
     select_guest_only, CAUSE_VERSION, .needs = HAS_HIGH_EVENTS | HAS_SVM},
    {"fixed.fields", "The ring and interrupt bits of each fixed counter read back.",
     fixed_fields, CAUSE_FIELDS, .scope = ON_PMU, .needs = HAS_FIXED},
    {"global.fields", "Each counter's bit of the global control reads back.",
     global_fields, CAUSE_FIELDS, .scope = ON_PMU, .needs = HAS_GLOBAL},
    {"counter.distinct", "Writing one counter and its event select changes no other.",
     distinct, CAUSE_FIELDS, .scope = ON_EACH},
    {"counter.width", "A counter holds as many bits as CPUID says, and no more.",
     width, CAUSE_WIDTH, .scope = ON_EACH},
    {"counter.carries", "Counting carries into every bit from 31 up that a write can reach.",
     carries, CAUSE_WIDTH, .scope = ON_EACH},
    {"write.sign-extends", "A write to IA32_PMCx extends bit 31 to the counter's width.",
     sign_extends, CAUSE_SIGN, .scope = ON_GENERAL, .needs = HAS_INTEL},
    {"write.drops-upper-half", "A write to IA32_PMCx ignores EDX.",
     drops_upper_half, CAUSE_SIGN, .scope = ON_GENERAL, .needs = HAS_INTEL},
    {"write.full-width", "IA32_A_PMCx, fixed counters and AMD's counters take the whole value.",
     full_width, CAUSE_WIDE_WRITE, .scope = ON_EACH},
    {"alias.full-width", "IA32_A_PMCx reads what was written to IA32_PMCx.",
     full_width_alias, CAUSE_ALIAS, .scope = ON_GENERAL, .needs = HAS_FULL_WRITE},
    {"alias.counter", "The version 6 or PerfCtrCore address and the old one reach one counter.",
     counter_alias, CAUSE_ALIAS, .scope = ON_EACH},
    {"alias.select", "The version 6 or PerfCtrCore address and the old one reach one event select.",
     select_alias, CAUSE_ALIAS, .scope = ON_GENERAL},
    {"rdpmc.matches", "RDPMC in ring 0 returns what RDMSR does, though CR4.PCE is clear.",
     rdpmc_matches, CAUSE_RDPMC, .scope = ON_EACH},
    {0},
};
/* clang-format on */
