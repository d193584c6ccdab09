/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of the deliberate defects, and those of them that falsify what the core observed. */
#include "qemu/osdep.h"

#include "qapi/error.h"

#include "pmu.h"

#define OVERCOUNT_INTERVAL 1000

/* An SMI strikes every third stretch of code that runs this long without a serialising access. */
#define SMI_STRETCH          1000
#define SMI_INTERVAL         3
#define SMI_INSTRUCTIONS     5000
#define SMI_BRANCHES         800
#define SMI_CYCLES           60000
#define SMI_REFERENCE_CYCLES 50000

static const char *const defect_names[DEFECT_COUNT] = {
#define DEFECT(constant, name, vendors, summary) name,
#include "defects.def"
#undef DEFECT
};

bool defects_parse(uint32_t *defects, const char *names, Error **errp)
{
    g_auto(GStrv) words = g_strsplit(names ? names : "", "+", -1);

    for (char **word = words; *word; word++) {
        Defect defect = 0;

        while (defect < DEFECT_COUNT && !g_str_equal(*word, defect_names[defect])) {
            defect++;
        }
        if (defect == DEFECT_COUNT) {
            error_setg(errp, "unknown fault '%s'", *word);
            return false;
        }
        *defects |= BIT(defect);
    }
    return true;
}

static void overcount(Pmu *pmu, uint64_t *signals)
{
    uint64_t instructions = pmu->defect_state.overcount_remainder + signals[SIGNAL_INSTRUCTION];

    signals[SIGNAL_INSTRUCTION] += instructions / OVERCOUNT_INTERVAL;
    pmu->defect_state.overcount_remainder = instructions % OVERCOUNT_INTERVAL;
}

static void leak_other_cpus(Pmu *pmu, uint64_t *signals)
{
    uint64_t instructions = 0;
    uint64_t slots = 0;
    CPUState *cpu;

    CPU_FOREACH(cpu)
    {
        const Pmu *other = pmu_of(cpu_env(cpu));

        if (other != pmu) {
            instructions += qatomic_read(&other->instructions);
            slots += qatomic_read(&other->issued);
        }
    }
    signals[SIGNAL_INSTRUCTION] += instructions - pmu->defect_state.foreign_instructions;
    signals[SIGNAL_CYCLE] += (slots - pmu->defect_state.foreign_slots) / SLOTS_PER_CYCLE;
    pmu->defect_state.foreign_instructions = instructions;
    pmu->defect_state.foreign_slots = slots;
}

static void strike_with_smi(Pmu *pmu, uint64_t *signals)
{
    bool was_short = pmu->defect_state.stretch < SMI_STRETCH;

    pmu->defect_state.stretch += signals[SIGNAL_INSTRUCTION];
    if (!was_short || pmu->defect_state.stretch < SMI_STRETCH ||
        ++pmu->defect_state.long_stretches % SMI_INTERVAL != 0) {
        return;
    }
    pmu_cpu(pmu)->env.msr_smi_count++;
    signals[SIGNAL_SMI]++;
    signals[SIGNAL_INSTRUCTION] += SMI_INSTRUCTIONS;
    signals[SIGNAL_CONDITIONAL_TAKEN] += SMI_BRANCHES;
    signals[SIGNAL_CYCLE] += SMI_CYCLES;
    signals[SIGNAL_REFERENCE_CYCLE] += SMI_REFERENCE_CYCLES;
}

void defects_disturb(Pmu *pmu, uint64_t *signals)
{
    if (has_defect(pmu, DEFECT_SMI) && pmu->observed) {
        strike_with_smi(pmu, signals);
    }
    if (has_defect(pmu, DEFECT_OVERCOUNT)) {
        overcount(pmu, signals);
    }
    if (has_defect(pmu, DEFECT_SHARED_CPUS)) {
        leak_other_cpus(pmu, signals);
    }
}

uint64_t defects_quiet_slots(const Pmu *pmu)
{
    return has_defect(pmu, DEFECT_SMI) ? SMI_STRETCH : UINT64_MAX;
}
