/* Values for either vendor's registers, and accesses through the table of operations. */
#ifndef PMU_ACCESS_H
#define PMU_ACCESS_H

#include "../registers.h"
#include "../window.h"

/* These return false, and note the register in pmu->rejected_msr, on #GP. A failed read gives 0. */
bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value);
bool pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value);

/* Tells the calling CPU from every other, by one CPUID. */
uint32_t pmu_apic_id(const struct pmu *pmu);
bool pmu_has_x2apic_id(const struct pmu_ops *ops);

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

/* These edit a pass, in a counter's select or its field of the fixed counters' control. */
void pmu_enable_event(struct pmu_pass *pass, unsigned slot, uint64_t select, unsigned rings);
void pmu_enable_interrupt(struct pmu_pass *pass, unsigned slot);

/* As pmu_program(). Without `enable`, no counter runs even where there is no global control. */
enum pmu_result pmu_load_pass(struct pmu *pmu, const struct pmu_pass *pass, bool enable);

/* Starts or stops a loaded pass: by global control, or else select by select. */
bool pmu_set_running(struct pmu *pmu, const struct pmu_pass *pass, bool running);

/* No event comes more than 2^10 times a TSC tick; the margin covers a coarse or paused clock. */
PMU_INLINE uint64_t pmu_most_events(uint64_t ticks)
{
    enum {
        FASTEST_RATE_SHIFT = 10,
        CLOCK_MARGIN = 1 << 16,
    };
    return (ticks + CLOCK_MARGIN) << FASTEST_RATE_SHIFT;
}

/* The counters that a pass enables. */
PMU_INLINE uint32_t pmu_pass_counters(const struct pmu_pass *pass)
{
    return (pass->slots | pass->merged) & PMU_COUNTER_SLOTS;
}

/* `bits` moved to a fixed counter's field of IA32_FIXED_CTR_CTRL. */
PMU_INLINE uint32_t pmu_fixed_field(unsigned slot, uint32_t bits)
{
    return bits << (slot - PMU_SLOT_FIXED) * PMU_FIXED_FIELD_BITS;
}

#endif
