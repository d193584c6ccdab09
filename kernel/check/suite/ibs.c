/* The op half of AMD's instruction-based sampling (APM volume 2, "Instruction-Based Sampling"). */
#include "arch/guard.h"
#include "kernel/check/catalogue.h"

#define IBS_OP_CTL            0xc0011033
#define IBS_OP_RIP            0xc0011034
#define IBS_OP_DATA           0xc0011035
#define IBS_OP_DATA3          0xc0011037
#define IBS_DC_LINEAR_ADDRESS 0xc0011038
#define IBS_CONTROL           0xc001103a

#define AMD_ECX_IBS          BIT(10)
#define IBS_LEAF             0x8000001b
#define LEAF_FLAGS_VALID     BIT(0)
#define LEAF_OP_SAMPLING     BIT(2)
#define LEAF_OP_COUNTING     BIT(4)
#define LEAF_RIP_INVALID_BIT BIT(7)

#define CONTROL_LVT_OFFSET UINT64_C(0xf)
#define CONTROL_LVT_VALID  BIT(8)
#define EXTENDED_LVTS      4
#define EXTENDED_LVT(n)    (0x500 + 0x10 * (n))

#define CTL_MAX_COUNT UINT64_C(0xffff) /* in sixteens */
#define CTL_ENABLE    BIT(17)
#define CTL_VALID     BIT(18)
#define CTL_COUNT_OPS BIT(19)

#define DATA_TAKEN         BIT(35)
#define DATA_BRANCH        BIT(37)
#define DATA_RIP_INVALID   BIT(38)
#define DATA3_LOAD         BIT(0)
#define DATA3_LINEAR_VALID BIT(17)

#define SHORT_COUNT 0x100
#define ITERATIONS  UINT64_C(20000)
#define SAMPLES     24

struct sample {
    bool is_valid;
    uint64_t rip, data, data3, data_address;
};

/* One CPU is checked at a time. */
static uint32_t capabilities, saved_entry;
static uint64_t saved_control;
static enum apic_register entry;
static bool has_erratum_420;
static volatile uint64_t interrupts;

/* Family 10h can raise an interrupt that never clears unless the count goes first. */
static void stop(void)
{
    uint64_t control;

    if (has_erratum_420 && msr_try_read(IBS_OP_CTL, &control))
        msr_try_write(IBS_OP_CTL, control & ~(CTL_MAX_COUNT | CTL_VALID));
    msr_try_write(IBS_OP_CTL, 0);
}

/* It masks the entry, so that a source which stays asserted cannot hang the machine. */
static bool on_interrupt(void *context, const struct interrupt_frame *frame, uint64_t rbp)
{
    (void)context, (void)frame, (void)rbp;
    apic_write(entry, APIC_DELIVER_NMI | APIC_MASKED);
    interrupts++;
    return true;
}

static const char *open(const struct tested_pmu *pmu)
{
    const uint32_t needed = LEAF_FLAGS_VALID | LEAF_OP_SAMPLING;

    capabilities = cpuid_checked(IBS_LEAF, 0).eax;
    if (!tested_pmu_has(pmu, HAS_AMD | HAS_APIC) ||
        !(cpuid_checked(0x80000001, 0).ecx & AMD_ECX_IBS) || (capabilities & needed) != needed)
        return "AMD's IBS";

    uint64_t control = rdmsr(IBS_CONTROL);

    if (!(control & CONTROL_LVT_VALID) || (control & CONTROL_LVT_OFFSET) >= EXTENDED_LVTS)
        return "an APIC entry for IBS, which firmware assigns";
    saved_control = rdmsr(IBS_OP_CTL);
    if (saved_control & CTL_ENABLE)
        return "IBS, which was already in use";
    has_erratum_420 = pmu->family == 0x10;
    entry = EXTENDED_LVT(control & CONTROL_LVT_OFFSET);
    saved_entry = apic_read(entry);
    apic_write(entry, APIC_DELIVER_NMI | APIC_MASKED);
    traps_set_fast_handler(VECTOR_NMI, on_interrupt, NULL);
    return NULL;
}

/* Linux has seen interrupts arrive after IBS was stopped. */
static void close(const struct tested_pmu *pmu)
{
    (void)pmu;
    stop();
    apic_write(entry, APIC_DELIVER_NMI | APIC_MASKED);
    pmi_linger();
    msr_try_write(IBS_OP_CTL, saved_control & ~CTL_VALID);
    apic_write(entry, saved_entry);
}

static const struct facility ibs_facility = {open, close};

/* Leaves IBS enabled. Once it has a sample, it takes no other. */
static bool tags_an_op(uint64_t control, uint64_t iterations)
{
    stop();
    interrupts = 0;
    wrmsr(IBS_OP_CTL, control | CTL_ENABLE);
    work_load(iterations);
    return rdmsr(IBS_OP_CTL) & CTL_VALID;
}

static uint64_t samples_after_the_count(struct trial *trial)
{
    (void)trial;
    return tags_an_op(SHORT_COUNT, ITERATIONS);
}

static uint64_t samples_before_the_count(struct trial *trial)
{
    (void)trial;
    return tags_an_op(CTL_MAX_COUNT, ITERATIONS);
}

static void samples(struct trial *trial)
{
    trial_attempts(trial, samples_after_the_count, exactly(1), "sample");
}

static void waits_for_the_count(struct trial *trial)
{
    trial_attempts(trial, samples_before_the_count, exactly(0), "samples");
}

/* Each `number` has a count of its own, so that each op of the loop gets its turn. */
static struct sample take_sample(unsigned number)
{
    uint64_t unit = capabilities & LEAF_OP_COUNTING ? CTL_COUNT_OPS : 0;
    struct sample sample = {.is_valid = tags_an_op(unit | (SHORT_COUNT + number), ITERATIONS / 4)};

    sample.rip = rdmsr(IBS_OP_RIP);
    sample.data = rdmsr(IBS_OP_DATA);
    sample.data3 = rdmsr(IBS_OP_DATA3);
    sample.data_address = rdmsr(IBS_DC_LINEAR_ADDRESS);
    if (capabilities & LEAF_RIP_INVALID_BIT && sample.data & DATA_RIP_INVALID)
        sample.is_valid = false;
    return sample;
}

enum judgement {
    OTHER_OP,
    RIGHT,
    WRONG,
    JUDGEMENTS,
};

/* Nothing promises that a given op is ever tagged, or that no SMI is. */
static void judge_samples(struct trial *trial, enum judgement (*judge)(struct sample sample),
                          const char *what, const void *wanted)
{
    unsigned counts[JUDGEMENTS] = {0};

    for (unsigned number = 0; number < SAMPLES; number++) {
        struct sample sample = take_sample(number);

        counts[sample.is_valid ? judge(sample) : OTHER_OP]++;
    }
    if (counts[OTHER_OP] > SAMPLES - 3) {
        trial_skip(trial, "samples of that op, which IBS did not tag");
        return;
    }
    trial_expect(trial, "%s %#lx", what, (uint64_t)wanted);
    trial_observe(trial, counts[RIGHT] > counts[WRONG], "in %u of %u samples", counts[RIGHT],
                  counts[RIGHT] + counts[WRONG]);
}

static enum judgement judge_load(struct sample sample)
{
    if (!(sample.data3 & DATA3_LOAD))
        return OTHER_OP;
    return work_is_at(sample.rip, work_load_load) ? RIGHT : WRONG;
}

static enum judgement judge_data_address(struct sample sample)
{
    if (!(sample.data3 & DATA3_LOAD) || !(sample.data3 & DATA3_LINEAR_VALID))
        return OTHER_OP;
    return work_is_at(sample.data_address, work_line) ? RIGHT : WRONG;
}

static enum judgement judge_branch(struct sample sample)
{
    if (!(sample.data & DATA_BRANCH))
        return OTHER_OP;
    return work_is_at(sample.rip, work_load_branch) && sample.data & DATA_TAKEN ? RIGHT : WRONG;
}

static void names_the_load(struct trial *trial)
{
    judge_samples(trial, judge_load, "the load at", work_load_load);
}

static void holds_the_data_address(struct trial *trial)
{
    judge_samples(trial, judge_data_address, "the address", work_line);
}

static void names_the_branch(struct trial *trial)
{
    judge_samples(trial, judge_branch, "a taken branch at", work_load_branch);
}

static uint64_t interrupts_while_unmasked(struct trial *trial)
{
    stop();
    apic_write(entry, APIC_DELIVER_NMI);
    samples_after_the_count(trial);
    work_wait(&interrupts, 0, PMI_AWAIT_SPINS);
    return interrupts;
}

static void raises_an_interrupt(struct trial *trial)
{
    trial_attempts(trial, interrupts_while_unmasked, at_least(1), "interrupt");
}

static void obeys_the_mask(struct trial *trial)
{
    samples_after_the_count(trial);
    pmi_linger();
    trial_count(trial, interrupts, exactly(0), "interrupts");
}

/* clang-format off */
const struct check ibs_checks[] = {
    {"ibs.sample", "IBS has a valid sample soon after its count has reached the maximum.",
     samples, CAUSE_NO_IBS, .scope = ON_PMU, .facility = &ibs_facility},
    {"ibs.not-early", "IBS has no sample while its count is far below the maximum.",
     waits_for_the_count, CAUSE_IBS_SAMPLE, .scope = ON_PMU, .facility = &ibs_facility},
    {"ibs.instruction", "The sample of a load names that instruction.",
     names_the_load, CAUSE_IBS_SAMPLE, .scope = ON_PMU, .facility = &ibs_facility},
    {"ibs.data-address", "The sample of a load holds the address that it read.",
     holds_the_data_address, CAUSE_IBS_SAMPLE, .scope = ON_PMU, .facility = &ibs_facility},
    {"ibs.branch", "The sample of a taken branch names it, and says that it was taken.",
     names_the_branch, CAUSE_IBS_SAMPLE, .scope = ON_PMU, .facility = &ibs_facility},
    {"ibs.interrupt", "A sample raises an NMI through the extended APIC entry that is assigned.",
     raises_an_interrupt, CAUSE_IBS_INTERRUPT, .scope = ON_PMU, .facility = &ibs_facility},
    {"ibs.masked", "A sample raises no interrupt while that entry is masked.",
     obeys_the_mask, CAUSE_IBS_INTERRUPT, .scope = ON_PMU, .facility = &ibs_facility},
    {0},
};
/* clang-format on */
