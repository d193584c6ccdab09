/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The defects that falsify what the core observed, or what an event stands for. */
#include "qemu/osdep.h"

#include "pmu.h"

#define OVERCOUNT_INTERVAL 1000

/* An SMI strikes every third stretch of code that runs this long without a serialising access. */
#define SMI_STRETCH          1000
#define SMI_INTERVAL         3
#define SMI_INSTRUCTIONS     5000
#define SMI_BRANCHES         800
#define SMI_CYCLES           60000
#define SMI_REFERENCE_CYCLES 50000

/* The bits of an event select that name an event in a fault. */
#define EVENT_BITS (MAKE_64BIT_MASK(0, 16) | MAKE_64BIT_MASK(32, 4))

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
            instructions += timeline_instructions(other);
            slots += qatomic_read(&other->clock);
        }
    }
    signals[SIGNAL_INSTRUCTION] += instructions - pmu->defect_state.foreign_instructions;
    signals[SIGNAL_CYCLE] += (slots - pmu->defect_state.foreign_slots) / pmu->core->width;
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
    signals[SIGNAL_BRANCH] += SMI_BRANCHES;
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

Event defects_alter_event(const Pmu *pmu, unsigned index, uint64_t selector)
{
    Event event = event_of_selector(pmu, index, selector);

    FOR_EACH_PLANTED (each, &pmu->defects) {
        if (each->first != (selector & EVENT_BITS)) {
            continue;
        }
        if (each->kind == DEFECT_SWAP) {
            event = event_of_selector(pmu, index, each->second);
        } else if (each->kind == DEFECT_ADD) {
            event.signals |= event_of_selector(pmu, index, each->second).signals;
        } else if (each->kind == DEFECT_SCALE) {
            event = (Event){each->second ? event.signals : 0, 100 * MAX(event.divisor, 1),
                            each->second, event.includes_threshold};
        }
    }
    return event;
}

void defects_at_cpuid(Pmu *pmu)
{
    bool is_emulated = has_defect(pmu, DEFECT_CPUID_EMULATED);
    uint64_t instructions = is_emulated ? 0 : defect_number(pmu, DEFECT_CPUID_COUNTS, 1);

    if (instructions == 1 || !pmu->running_count) {
        return;
    }
    timeline_serialise(pmu);
    for (unsigned i = 0; is_emulated && i < pmu->running_count; i++) {
        if (pmu->running[i]->event.signals == SIGNAL(INSTRUCTION)) {
            counter_add_silently(pmu->running[i]);
        }
    }
    pmu->instructions += instructions - 1;
    pmu->clock += instructions;
}
