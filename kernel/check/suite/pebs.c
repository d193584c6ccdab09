/* Intel's processor event-based sampling: what is written, when, and the interrupt that follows. */
#include "kernel/check/catalogue.h"
#include "kernel/check/pebs_buffer.h"

#define MEM_INST_RETIRED_ALL_LOADS 0x81d0

#define PERIODS 10
#define FEW     2

/* A few events pass between an overflow and its record, which can cost the last period. */
static const struct range one_a_period = {PERIODS - 1, PERIODS};

static bool can_record(const struct trial *trial)
{
    return !trial->pmc->fixed && pebs_works_on(trial->pmc);
}

static uint64_t records_of(const struct trial *trial, struct pebs_run run)
{
    uint64_t bytes = pebs_run(trial->pmc, run);

    return bytes / pebs_record_size();
}

static uint64_t bytes_of_one_overflow(struct trial *trial)
{
    return pebs_run(trial->pmc, (struct pebs_run){.periods = 1});
}

static void writes_a_record(struct trial *trial)
{
    if (!can_record(trial))
        return;
    bytes_of_one_overflow(trial);
    trial_attempts(trial, bytes_of_one_overflow, exactly(pebs_record_size()), "bytes");
}

static uint64_t records_of_a_series(struct trial *trial)
{
    return records_of(trial, (struct pebs_run){.periods = PERIODS});
}

static void reloads(struct trial *trial)
{
    if (can_record(trial))
        trial_attempts(trial, records_of_a_series, one_a_period, "records");
}

static void on_fixed_counter(struct trial *trial)
{
    if (trial->pmc->fixed && pebs_works_on(trial->pmc))
        trial_attempts(trial, records_of_a_series, one_a_period, "records");
    else if (trial->pmc->fixed)
        trial_skip(trial, "adaptive PEBS");
}

static void needs_its_bit(struct trial *trial)
{
    if (!can_record(trial))
        return;
    pebs_run(trial->pmc, (struct pebs_run){.periods = FEW, .stays_disabled = true});
    trial_count(trial, pebs_bytes_changed_after(0), exactly(0), "bytes written");
}

static void stops_when_full(struct trial *trial)
{
    if (!can_record(trial))
        return;
    pebs_run(trial->pmc, (struct pebs_run){.periods = PERIODS, .room = FEW});
    trial_count(trial, pebs_bytes_changed_after(FEW), exactly(0), "bytes written past the end");
}

static void judge_field(struct trial *trial, enum pebs_field field, uint64_t event, uint64_t wanted)
{
    uint64_t records = 0, right = 0;

    if (!can_record(trial))
        return;
    if (!pebs_has_field(trial->pmu, field)) {
        trial_skip(trial, "a PEBS record format with that field");
        return;
    }
    for (unsigned i = 0; i < ATTEMPTS && (!records || right != records); i++) {
        tested_pmu_reset(trial->pmu);
        records =
            records_of(trial, (struct pebs_run){.periods = FEW, .field = field, .event = event});
        right = pebs_records_with(field, wanted);
    }
    trial_expect(trial, "%#lx in every record", wanted);
    trial_observe(trial, records && right == records, "in %lu of %lu", right, records);
}

static void names_the_instruction(struct trial *trial)
{
    judge_field(trial, PEBS_EVENTING_IP, 0, (uint64_t)work_load_branch);
}

static void names_the_counter(struct trial *trial)
{
    judge_field(trial, PEBS_COUNTERS, 0, trial->pmc->bit);
}

static void holds_registers(struct trial *trial)
{
    judge_field(trial, PEBS_R8, 0, WORK_LOAD_R8);
}

static void holds_the_data_address(struct trial *trial)
{
    const uint64_t select = MEM_INST_RETIRED_ALL_LOADS | PERFEVTSEL_BOTH_RINGS;

    /* The event is not architectural, so a host may filter it out. */
    if (can_record(trial) && pebs_has_field(trial->pmu, PEBS_DATA_ADDRESS) &&
        pmc_count(trial->pmc, select, work_load, PMC_PERIOD) < PMC_PERIOD)
        trial_skip(trial, "an event that counts loads");
    else
        judge_field(trial, PEBS_DATA_ADDRESS, MEM_INST_RETIRED_ALL_LOADS, (uint64_t)work_line);
}

/* The handler leaves the entry masked, since it does not empty the buffer. */
static uint64_t interrupts_with(struct trial *trial, unsigned threshold)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    trial->pmi.leaves_lvt = true;
    pebs_run(trial->pmc, (struct pebs_run){.periods = FEW, .threshold = threshold});
    if (threshold <= FEW)
        work_wait(&trial->pmi.interrupts, 0, PMI_AWAIT_SPINS);
    pmi_linger();
    return trial->pmi.interrupts;
}

static uint64_t interrupts_at_threshold(struct trial *trial)
{
    return interrupts_with(trial, FEW);
}

static uint64_t interrupts_below_threshold(struct trial *trial)
{
    return interrupts_with(trial, PERIODS);
}

static void interrupts(struct trial *trial)
{
    if (can_record(trial))
        trial_attempts(trial, interrupts_at_threshold, exactly(1), "interrupt");
}

static void waits_for_the_threshold(struct trial *trial)
{
    if (can_record(trial))
        trial_attempts(trial, interrupts_below_threshold, exactly(0), "interrupts");
}

static uint64_t status_at_threshold(struct trial *trial)
{
    interrupts_at_threshold(trial);
    return !!(rdmsr(trial->pmu->status_msr) & PEBS_STATUS_BUFFER);
}

static void sets_the_status(struct trial *trial)
{
    if (can_record(trial))
        trial_attempts(trial, status_at_threshold, exactly(1), "in bit 62");
}

/* clang-format off */
const struct check pebs_checks[] = {
    {"pebs.record", "An overflow with PEBS enabled writes one record of the advertised size.",
     writes_a_record, CAUSE_NO_PEBS, .scope = ON_WRAPPING, .facility = &pebs_facility},
    {"pebs.reloads", "After each record the counter starts again from its reset value.",
     reloads, CAUSE_PEBS_RELOAD, .scope = ON_WRAPPING, .facility = &pebs_facility},
    {"pebs.fixed", "With adaptive PEBS, fixed counter 0 writes records and is reloaded too.",
     on_fixed_counter, CAUSE_PEBS_RELOAD, .scope = ON_WRAPPING, .event = EVENT_INSTRUCTIONS,
     .facility = &pebs_facility},
    {"pebs.needs-enable", "No record is written without the counter's bit in IA32_PEBS_ENABLE.",
     needs_its_bit, CAUSE_PEBS_STRAY, .scope = ON_FIRST, .facility = &pebs_facility},
    {"pebs.full", "Nothing is written beyond the buffer's absolute maximum.",
     stops_when_full, CAUSE_PEBS_STRAY, .scope = ON_FIRST, .facility = &pebs_facility},
    {"pebs.instruction", "A record's eventing IP is the branch that was counted.",
     names_the_instruction, CAUSE_PEBS_FIELDS, .scope = ON_FIRST, .facility = &pebs_facility},
    {"pebs.counter", "A record names the counter that caused it.",
     names_the_counter, CAUSE_PEBS_FIELDS, .scope = ON_WRAPPING, .facility = &pebs_facility},
    {"pebs.registers", "A record holds the general registers.",
     holds_registers, CAUSE_PEBS_FIELDS, .scope = ON_FIRST, .facility = &pebs_facility},
    {"pebs.data-address", "The record of a load holds the address that it read.",
     holds_the_data_address, CAUSE_PEBS_FIELDS, .scope = ON_FIRST, .facility = &pebs_facility},
    {"pebs.interrupt", "The record that reaches the buffer's threshold raises one interrupt.",
     interrupts, CAUSE_PEBS_PMI, .scope = ON_FIRST, .needs = HAS_APIC, .facility = &pebs_facility},
    {"pebs.not-early", "Records below the threshold raise no interrupt.",
     waits_for_the_threshold, CAUSE_PEBS_PMI, .scope = ON_FIRST, .needs = HAS_APIC,
     .facility = &pebs_facility},
    {"pebs.status", "Reaching the threshold sets the buffer's bit in the global status.",
     sets_the_status, CAUSE_PEBS_PMI, .scope = ON_FIRST, .needs = HAS_APIC,
     .facility = &pebs_facility},
    {0},
};
/* clang-format on */
