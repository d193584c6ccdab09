/* Last branch records: which branches they hold, their filters, and freezing at a PMI. */
#include "kernel/check/catalogue.h"
#include "kernel/check/lbr_stack.h"
#include "lib/libc.h"

#define ITERATIONS (UINT64_C(4) * LBR_MAX_DEPTH)

static const char *const branch_names[WORK_TAKEN_BRANCHES] = {"jz", "call", "ret", "last call"};

static bool has_mode(struct trial *trial, enum lbr_mode mode)
{
    if (!lbr_has_mode(mode))
        trial_skip(trial, "branch records with that control");
    return lbr_has_mode(mode);
}

static const char *name_of(struct lbr_entry entry)
{
    for (unsigned i = 0; i < WORK_TAKEN_BRANCHES; i++)
        if (work_is_at(entry.from, work_taken[i].from) && work_is_at(entry.to, work_taken[i].to))
            return branch_names[i];
    return "a wrong one";
}

/* What the records hold of work_branches(). An SMI or a VM exit may add others. */
static void list_branches(const struct trial *trial, enum lbr_mode mode, char text[REMARK_SIZE])
{
    struct lbr_switch recording = lbr_prepare(trial->pmu, mode);
    struct lbr_entry entries[LBR_MAX_DEPTH];

    work_branches(recording.msr, recording.on, recording.off);

    unsigned count = lbr_read(entries);

    *text = '\0';
    for (unsigned i = 0; i < count; i++)
        if (entries[i].is_retired &&
            work_is_between(entries[i].from, work_branches, work_branches_end) &&
            work_is_between(entries[i].to, work_branches, work_branches_end))
            format_append(text, REMARK_SIZE, "%s%s", *text ? ", " : "", name_of(entries[i]));
    if (!*text)
        format(text, REMARK_SIZE, "none");
}

static void judge_branches(struct trial *trial, enum lbr_mode mode, const char *wanted)
{
    char found[REMARK_SIZE] = "";

    if (!has_mode(trial, mode))
        return;
    for (unsigned i = 0; i < ATTEMPTS && strcmp(found, wanted) != 0; i++)
        list_branches(trial, mode, found);
    trial_expect(trial, "branches: %s", wanted);
    trial_observe(trial, strcmp(found, wanted) == 0, "%s", found);
}

static void in_order(struct trial *trial)
{
    judge_branches(trial, LBR_ALL, "jz, call, ret, last call");
}

static void filters_kinds(struct trial *trial)
{
    judge_branches(trial, LBR_NO_CONDITIONAL, "call, ret, last call");
}

static void filters_rings(struct trial *trial)
{
    judge_branches(trial, LBR_NO_RING_0, "none");
}

static void keeps_a_call_stack(struct trial *trial)
{
    judge_branches(trial, LBR_CALL_STACK, "last call");
}

static uint64_t entries_after_a_loop(const struct trial *trial, bool is_enabled)
{
    struct lbr_switch recording = lbr_prepare(trial->pmu, LBR_ALL);
    struct lbr_entry entries[LBR_MAX_DEPTH];

    work_between_writes(recording.msr, is_enabled ? recording.on : recording.off, recording.off,
                        ITERATIONS);
    return lbr_read(entries);
}

static uint64_t entries_while_enabled(struct trial *trial)
{
    return entries_after_a_loop(trial, true);
}

static uint64_t entries_while_disabled(struct trial *trial)
{
    return entries_after_a_loop(trial, false);
}

static void fills_every_entry(struct trial *trial)
{
    trial_attempts(trial, entries_while_enabled, exactly(lbr_depth()), "entries");
}

static void needs_its_bit(struct trial *trial)
{
    trial_attempts(trial, entries_while_disabled, exactly(0), "entries");
}

static uint64_t entries_from_before_the_pmi(struct trial *trial)
{
    struct lbr_switch recording = lbr_prepare(trial->pmu, LBR_FREEZING);
    struct lbr_entry entries[LBR_MAX_DEPTH];
    uint64_t kept = 0;

    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    wrmsr(recording.msr, recording.on);
    pmi_arm(&trial->pmi, trial->pmc, trial_select(trial) | PERFEVTSEL_INT, PMC_PERIOD);
    pmi_await(&trial->pmi, 1);
    pmi_linger();
    wrmsr(recording.msr, recording.off);
    for (unsigned i = lbr_read(entries); i-- > 0;)
        kept += work_is_between(entries[i].from, work_wait, work_wait_end);
    return kept;
}

static void freezes(struct trial *trial)
{
    if (has_mode(trial, LBR_FREEZING))
        trial_attempts(trial, entries_from_before_the_pmi, at_least(1),
                       "entry from the loop that was interrupted");
}

/* clang-format off */
const struct check lbr_checks[] = {
    {"lbr.branches", "The records hold each taken branch's source and target, in order.",
     in_order, CAUSE_LBR, .scope = ON_PMU, .facility = &lbr_facility},
    {"lbr.depth", "A long loop fills as many records as the CPU has.",
     fills_every_entry, CAUSE_LBR, .scope = ON_PMU, .facility = &lbr_facility},
    {"lbr.needs-enable", "Records that were cleared stay empty while recording is off.",
     needs_its_bit, CAUSE_LBR_CONTROLS, .scope = ON_PMU, .facility = &lbr_facility},
    {"lbr.kinds", "The filter for conditional branches leaves out those and no others.",
     filters_kinds, CAUSE_LBR_CONTROLS, .scope = ON_PMU, .facility = &lbr_facility},
    {"lbr.rings", "The filter for ring 0 leaves out its branches.",
     filters_rings, CAUSE_LBR_CONTROLS, .scope = ON_PMU, .facility = &lbr_facility},
    {"lbr.call-stack", "In call-stack mode, a return removes the record of its call.",
     keeps_a_call_stack, CAUSE_LBR_CONTROLS, .scope = ON_PMU, .facility = &lbr_facility},
    {"lbr.freezes", "With the freeze bit set, the records stay as a PMI found them.",
     freezes, CAUSE_LBR_FREEZE, .scope = ON_FIRST, .needs = HAS_APIC, .facility = &lbr_facility},
    {0},
};
/* clang-format on */
