/* Private: register accesses through the table of operations, for either vendor. */
#ifndef PMU_ACCESS_H
#define PMU_ACCESS_H

#include "../event.h"
#include "../registers.h"

/* These return false, and note the register in pmu->rejected_msr, on #GP. A failed read gives 0. */
bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value);
bool pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value);

/* Reads a register and remembers its value for pmu_restore(). */
bool pmu_save_msr(struct pmu *pmu, uint32_t msr, uint64_t *value);

/* Sets and clears bits until pmu_restore(). Returns whether the register now reads that way. */
bool pmu_change_msr(struct pmu *pmu, uint32_t msr, uint64_t set, uint64_t clear);

uint32_t pmu_control_msr(const struct pmu_caps *caps);

/* Global control with `slots` and firmware's counters enabled. */
uint64_t pmu_control_value(const struct pmu *pmu, uint32_t slots);

/* Writes that value. Does nothing where there is no such register. */
bool pmu_write_control(struct pmu *pmu, uint32_t slots);

/* Writes IA32_FIXED_CTR_CTRL with our `fields` and firmware's. */
bool pmu_write_fixed_control(struct pmu *pmu, uint32_t fields);

/* The status bits that are ours to clear: the overflows of `slots`, and a few flags. */
uint64_t pmu_status_bits(const struct pmu_caps *caps, uint32_t slots);

/* Clears those that are set, and returns the slots that had overflowed. 0 with no such register. */
uint32_t pmu_acknowledge(struct pmu *pmu, uint32_t slots);

/* What enables an event: `select` with its ring and enable bits, or a fixed counter's field. */
uint64_t pmu_enabled_select(uint64_t select, unsigned rings);
uint32_t pmu_enabled_field(const struct pmu_event *event, unsigned slot);

/* `bits` moved to a fixed counter's field of IA32_FIXED_CTR_CTRL. */
PMU_INLINE uint32_t pmu_fixed_field(unsigned slot, uint32_t bits)
{
    return bits << (slot - PMU_SLOT_FIXED) * PMU_FIXED_FIELD_BITS;
}

#endif
