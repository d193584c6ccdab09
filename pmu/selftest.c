/* Counting a known loop: a counter that keeps what is written may still never count. */
#include "internal/access.h"
#include "internal/cores.h"
#include "internal/probe.h"
#include "internal/support.h"
#include "window.h"

/*
 * Healthy silicon and KVM are a little off at times, an SMI can add any amount, and the embedder's
 * operations are counted too. So the range is wide, and a counter has several tries.
 */
enum {
    TRIES = 3,
    LOOP_ITERATIONS = 2000,
    LOOP_INSTRUCTIONS = 2 * LOOP_ITERATIONS,
    FEWEST_INSTRUCTIONS = LOOP_INSTRUCTIONS - LOOP_INSTRUCTIONS / 8,
    MOST_INSTRUCTIONS = 64 * LOOP_INSTRUCTIONS,
    MOST_GIVEN_UP = 2, /* general counters that may be given up to make room for a fixed one */
    LOCKED_INSTRUCTIONS = 100,
    SPEC_LOCK_MAP_COMMITS = 0x0825, /* retired locked instructions that were speculated */
};

/* Fixed counters past these count stalls, of which a tight loop may have none. */
#define TESTABLE_SLOTS (PMU_GENERAL_SLOTS | (PMU_FIXED_BIT(4) - PMU_FIXED_BIT(0)))

struct verdict {
    uint32_t failed;
    uint32_t moved; /* counted something, right or wrong */
};

/* The event for the general counters, which is one that they can all count. */
static void choose_event(const struct pmu *pmu, struct pmu_event *event)
{
    pmu_event_generic(&pmu->caps, PMU_INSTRUCTIONS, PMU_RING_ALL, event);
    if (!(event->slots & PMU_GENERAL_SLOTS))
        pmu_event_generic(&pmu->caps, PMU_CYCLES, PMU_RING_ALL, event);
}

static bool is_plausible(const struct pmu_event *event, unsigned slot, uint64_t count)
{
    bool instructions =
        slot < PMU_SLOT_FIXED ? event->generic == PMU_INSTRUCTIONS : slot == PMU_SLOT_FIXED;
    return instructions ? count >= FEWEST_INSTRUCTIONS && count <= MOST_INSTRUCTIONS : count > 0;
}

/* Runs `slots` together. A counter fails if it is wrong in every try. */
static struct verdict try_counters(struct pmu *pmu, const struct pmu_event *event, uint32_t slots)
{
    struct verdict verdict = {slots, 0};
    struct pmu_pass pass;
    struct pmu_window window;
    struct pmu_counts counts;

    pmu_zero(&pass, sizeof pass);
    pass.slots = slots;
    PMU_FOR_EACH_SLOT (slot, slots)
        pmu_enable_event(&pass, slot, event->select, event->rings);
    for (unsigned try = 0; try < TRIES && verdict.failed; try++) {
        if (pmu_program(pmu, &pass) != PMU_OK)
            break;
        pmu_start(pmu, &pass, &window);
        pmu_spin(LOOP_ITERATIONS);
        pmu_stop(pmu, &pass, &window);
        pmu_read(pmu, &pass, &window, &counts);
        PMU_FOR_EACH_SLOT (slot, slots) {
            if (counts.value[slot])
                verdict.moved |= PMU_SLOT_BIT(slot);
            if (is_plausible(event, slot, counts.value[slot]))
                verdict.failed &= ~PMU_SLOT_BIT(slot);
        }
    }
    return verdict;
}

/*
 * Under a host that is using a counter itself, each of ours counts alone, but not all at once.
 * Returns those to leave out: general ones if that is enough, as they can replace each other.
 */
static uint32_t find_excess_counters(struct pmu *pmu, const struct pmu_event *event, uint32_t slots)
{
    uint32_t failed = try_counters(pmu, event, slots).failed;
    uint32_t kept = slots & ~(failed & PMU_GENERAL_SLOTS);

    for (unsigned given = 0; failed & PMU_FIXED_SLOTS && given <= MOST_GIVEN_UP; given++) {
        if (!(kept & PMU_GENERAL_SLOTS))
            break;
        if (!try_counters(pmu, event, kept).failed)
            return slots & ~kept;
        kept &= ~PMU_SLOT_BIT(31 - __builtin_clz(kept & PMU_GENERAL_SLOTS));
    }
    return failed;
}

enum pmu_cause pmu_test_counters(struct pmu *pmu)
{
    struct pmu_event event;
    uint32_t moved = 0;

    choose_event(pmu, &event);
    uint32_t slots = pmu->caps.usable & TESTABLE_SLOTS;
    if (!(event.slots & PMU_GENERAL_SLOTS))
        slots &= PMU_FIXED_SLOTS;

    PMU_FOR_EACH_SLOT (slot, slots) {
        struct verdict verdict = try_counters(pmu, &event, PMU_SLOT_BIT(slot));
        pmu->dead |= verdict.failed;
        moved |= verdict.moved;
    }
    /* If every tested counter is dead, those that could not be tested are taken as dead too. */
    if (slots && !(slots & ~pmu->dead))
        pmu->dead |= pmu->caps.usable & PMU_COUNTER_SLOTS;
    else
        pmu->crowded = find_excess_counters(pmu, &event, slots & ~pmu->dead);
    pmu->caps.usable &= ~(pmu->dead | pmu->crowded);
    return moved ? PMU_CAUSE_MISCOUNTING : PMU_CAUSE_NOT_COUNTING;
}

static bool speculates_locks(struct pmu *pmu, unsigned slot)
{
    struct pmu_pass pass;
    uint64_t commits = 0;
    uint32_t word = 0;

    pmu_zero(&pass, sizeof pass);
    pass.slots = PMU_SLOT_BIT(slot);
    pmu_enable_event(&pass, slot, SPEC_LOCK_MAP_COMMITS, PMU_RING_ALL);
    if (pmu_program(pmu, &pass) == PMU_OK && pmu_write_control(pmu, pass.slots)) {
        for (unsigned i = 0; i < LOCKED_INSTRUCTIONS; i++)
            __asm__ volatile("lock incl %0" : "+m"(word));
        pmu_rdmsr(pmu, pmu_counter_msr(&pmu->caps, slot), &commits);
    }
    pmu_disable(pmu);
    return commits;
}

/* A locked instruction that is rolled back stays counted. The event and the bit are rr's. */
void pmu_test_spec_lock_map(struct pmu *pmu)
{
    uint32_t slots = pmu->caps.usable & PMU_GENERAL_SLOTS;

    if (!slots || !PMU_IS_AMONG(&pmu->caps, ZEN1, ZEN6) ||
        !speculates_locks(pmu, pmu_first_slot(slots)))
        return;
    if (!pmu->caps.hypervisor && !(pmu->flags & PMU_CAUTIOUS) &&
        pmu_change_msr(pmu, PMU_MSR_AMD_LS_CFG, PMU_LS_CFG_NO_SPEC_LOCK_MAP, 0) &&
        !speculates_locks(pmu, pmu_first_slot(slots))) {
        pmu->findings |= PMU_FOUND_SPEC_LOCK_MAP_OFF;
    } else {
        pmu->findings |= PMU_FOUND_SPEC_LOCK_MAP;
        pmu->caps.quirks |= PMU_QUIRK_OVERCOUNTS;
    }
}
