/* The performance interrupt, from the counter through the local APIC to the handler. */
#include "kernel/check/catalogue.h"
#include "kernel/check/user.h"

#define REARMS          UINT64_C(10)
#define STORM           UINT64_C(2000)
#define USER_ITERATIONS 200000

static uint64_t interrupting(const struct trial *trial)
{
    return trial_select(trial) | PERFEVTSEL_INT;
}

static void provoke(struct trial *trial, uint32_t lvt)
{
    pmi_watch(&trial->pmi, lvt);
    pmi_provoke(&trial->pmi, trial->pmc, interrupting(trial), true);
}

static void judge_interrupts(struct trial *trial, uint64_t wanted)
{
    trial_count(trial, trial->pmi.interrupts, exactly(wanted),
                wanted == 1 ? "interrupt" : "interrupts");
}

static void judge_delivery(struct trial *trial)
{
    if (trial->pmi.interrupts > 1)
        trial->cause = CAUSE_STRAY_PMI;
    judge_interrupts(trial, 1);
}

static void as_nmi(struct trial *trial)
{
    provoke(trial, APIC_DELIVER_NMI);
    judge_delivery(trial);
}

static void as_vector(struct trial *trial)
{
    interrupts_enable();
    provoke(trial, VECTOR_PMI);
    interrupts_disable();
    judge_delivery(trial);
}

static void held_back(struct trial *trial)
{
    pmi_watch(&trial->pmi, VECTOR_PMI);
    pmi_provoke(&trial->pmi, trial->pmc, interrupting(trial), false);
    uint64_t early = trial->pmi.interrupts;

    interrupts_enable();
    pmi_await(&trial->pmi, 1);
    interrupts_disable();
    trial_expect(trial, "0 interrupts before STI and 1 after");
    trial_observe(trial, !early && trial->pmi.interrupts == 1, "%lu before and %lu after", early,
                  trial->pmi.interrupts - early);
}

static void needs_its_bit(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_provoke(&trial->pmi, trial->pmc, trial_select(trial), false);
    judge_interrupts(trial, 0);
}

static void needs_an_overflow(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, interrupting(trial), SURVEY_PATTERN);
    pmi_linger();
    judge_interrupts(trial, 0);
}

static void masked(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI | APIC_MASKED);
    pmi_provoke(&trial->pmi, trial->pmc, interrupting(trial), false);
    judge_interrupts(trial, 0);
}

static void auto_mask(struct trial *trial)
{
    provoke(trial, APIC_DELIVER_NMI);
    trial_register(trial, trial->pmi.first.lvt & (APIC_MASKED | APIC_DELIVER_NMI),
                   APIC_MASKED | APIC_DELIVER_NMI);
}

static void overflow_twice(struct trial *trial, uint64_t wanted)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    trial->pmi.leaves_lvt = true;
    pmi_provoke(&trial->pmi, trial->pmc, interrupting(trial), true);
    pmi_provoke(&trial->pmi, trial->pmc, interrupting(trial), wanted == 2);
    judge_interrupts(trial, wanted);
}

static void stays_masked(struct trial *trial)
{
    overflow_twice(trial, 1);
}

static void stays_unmasked(struct trial *trial)
{
    overflow_twice(trial, 2);
}

static void status_comes_first(struct trial *trial)
{
    provoke(trial, APIC_DELIVER_NMI);
    trial_counters(trial, trial->pmi.first.status, trial->pmc->bit, "overflowed");
}

static uint64_t lands_in_the_loop(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, interrupting(trial), PMC_PERIOD);
    pmi_await(&trial->pmi, 1);
    return trial->pmi.first.rip >= (uint64_t)work_wait &&
           trial->pmi.first.rip < (uint64_t)work_wait_end;
}

static void address(struct trial *trial)
{
    trial_attempts(trial, lands_in_the_loop, exactly(1), "interrupt from inside the loop");
}

static void from_ring_3(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, interrupting(trial) & ~PERFEVTSEL_OS, PMC_PERIOD);
    user_work_loop(USER_ITERATIONS);
    trial_expect(trial, "CS %#x", SELECTOR_USER_CODE);
    trial_observe(trial, trial->pmi.first.cs == SELECTOR_USER_CODE, "CS %#lx", trial->pmi.first.cs);
}

static void judge_series(struct trial *trial, uint64_t overflows)
{
    struct pmi_watch *pmi = &trial->pmi;

    pmi_await(pmi, overflows);
    pmi_linger();
    trial_expect(trial, "%'lu overflows handled, 0 other interrupts", overflows);
    trial_observe(trial, pmi->overflows == overflows && !pmi->unexplained, "%'lu and %'lu",
                  pmi->overflows, pmi->unexplained);
}

static void series(struct trial *trial, uint64_t length)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    trial->pmi.reloads = length - 1;
    pmi_arm(&trial->pmi, trial->pmc, interrupting(trial), PMC_PERIOD);
    judge_series(trial, length);
}

static void rearms(struct trial *trial)
{
    series(trial, REARMS);
}

static void storm(struct trial *trial)
{
    series(trial, STORM);
}

static void two_counters(struct trial *trial)
{
    const struct pmc *other = pmc_find(trial->pmu, EVENT_INSTRUCTIONS, trial->pmc);

    if (!other || !other->reaches_top)
        return;
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    /* Far enough apart for each to need an interrupt of its own. */
    pmi_arm(&trial->pmi, other, pmc_select(other, EVENT_INSTRUCTIONS) | PERFEVTSEL_INT,
            200 * PMC_PERIOD);
    pmi_arm(&trial->pmi, trial->pmc, interrupting(trial), PMC_PERIOD);
    judge_series(trial, 2);
}

/* clang-format off */
const struct check interrupt_checks[] = {
    {"pmi.nmi", "An overflow raises one interrupt as an NMI.",
     as_nmi, CAUSE_NO_PMI, .scope = ON_WRAPPING, .needs = HAS_APIC},
    {"pmi.vector", "An overflow raises one interrupt on a fixed vector.",
     as_vector, CAUSE_NO_PMI, .scope = ON_WRAPPING, .needs = HAS_APIC},
    {"pmi.cycles", "An overflow of core cycles, which profilers use, raises one interrupt.",
     as_nmi, CAUSE_NO_PMI, .scope = ON_WRAPPING, .event = EVENT_CYCLES, .needs = HAS_APIC},
    {"pmi.held-back", "A vectored interrupt waits while RFLAGS.IF is clear, and is not lost.",
     held_back, CAUSE_STRAY_PMI, .scope = ON_FIRST, .needs = HAS_APIC},
    {"pmi.needs-enable", "An overflow raises no interrupt without the counter's interrupt bit.",
     needs_its_bit, CAUSE_STRAY_PMI, .scope = ON_WRAPPING, .needs = HAS_APIC},
    {"pmi.needs-overflow", "A counter that is far from overflowing raises no interrupt.",
     needs_an_overflow, CAUSE_STRAY_PMI, .scope = ON_WRAPPING, .needs = HAS_APIC},
    {"pmi.masked", "An overflow raises no interrupt while the LVT entry is masked.",
     masked, CAUSE_STRAY_PMI, .scope = ON_FIRST, .needs = HAS_APIC},
    {"pmi.auto-mask", "On Intel, the handler finds the LVT entry masked.",
     auto_mask, CAUSE_NO_AUTO_MASK, .scope = ON_FIRST, .needs = HAS_APIC | HAS_INTEL},
    {"pmi.stays-masked", "On Intel, no second interrupt comes until software unmasks the entry.",
     stays_masked, CAUSE_NO_AUTO_MASK, .scope = ON_FIRST, .needs = HAS_APIC | HAS_INTEL},
    {"pmi.stays-unmasked", "On AMD, a second interrupt comes without a write to the LVT entry.",
     stays_unmasked, CAUSE_AMD_AUTO_MASK, .scope = ON_FIRST, .needs = HAS_APIC | HAS_AMD},
    {"pmi.status-first", "The handler finds the counter wrapped and its status bit set.",
     status_comes_first, CAUSE_PMI_CONTEXT, .scope = ON_WRAPPING, .needs = HAS_APIC | HAS_GLOBAL},
    {"pmi.address", "The interrupt comes from inside the loop that caused the overflow.",
     address, CAUSE_PMI_CONTEXT, .scope = ON_FIRST, .needs = HAS_APIC},
    {"pmi.user", "An overflow in a long loop in ring 3 interrupts ring 3.",
     from_ring_3, CAUSE_PMI_CONTEXT, .scope = ON_FIRST, .needs = HAS_APIC},
    {"pmi.rearms", "A running counter that the handler reloads interrupts again, ten times over.",
     rearms, CAUSE_LOST_PMI, .scope = ON_WRAPPING, .event = EVENT_INSTRUCTIONS, .needs = HAS_APIC},
    {"pmi.two-counters", "Two armed counters each raise their own interrupt.",
     two_counters, CAUSE_LOST_PMI, .scope = ON_WRAPPING, .event = EVENT_INSTRUCTIONS,
     .needs = HAS_APIC},
    {"pmi.storm", "Of 2,000 overflows in a row, none loses or doubles its interrupt.",
     storm, CAUSE_LOST_PMI, .scope = ON_FIRST, .needs = HAS_APIC},
    {0},
};
/* clang-format on */
