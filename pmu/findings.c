/* What the probe found, in words. */
#include "internal/probe.h"
#include "internal/text.h"

#define ENABLE_VIRTUAL_PMU                                                                         \
    "turn on the virtual PMU (QEMU: -enable-kvm -cpu host,pmu=on; KVM: enable_pmu=1)"

static const char *not_enumerated_text(const struct pmu *pmu)
{
    const struct pmu_caps *caps = &pmu->caps;

    if (pmu->findings & PMU_FOUND_CPUID_LIMIT && pmu->flags & PMU_CAUTIOUS)
        return "no PMU in CPUID, whose leaves firmware has limited: turn off 'Limit CPUID Maximum' "
               "in the firmware's set-up, or leave cautious mode";
    if (caps->hypervisor)
        return "no PMU in CPUID: the hypervisor hides it; " ENABLE_VIRTUAL_PMU
               "; KVM offers none on a hybrid host";
    if (caps->vendor == PMU_VENDOR_INTEL && caps->family == 0xf)
        return "no PMU in CPUID: the Pentium 4's counters are not architectural; use a later CPU";
    return "no PMU in CPUID: this CPU has no architectural counters; use a later one or, if this "
           "is a virtual machine, " ENABLE_VIRTUAL_PMU;
}

const char *pmu_cause_text(const struct pmu *pmu)
{
    bool amd_guest = pmu->caps.hypervisor && pmu->caps.features & PMU_HAS_AMD_REGISTERS;

    switch (pmu->cause) {
    case PMU_CAUSE_NONE:
        return NULL;
    case PMU_CAUSE_NOT_ENUMERATED:
        return not_enumerated_text(pmu);
    case PMU_CAUSE_READS_FAULT:
        return amd_guest ? "the counter MSRs fault (#GP) when read: the hypervisor's PMU is off, "
                           "which CPUID cannot show on AMD; " ENABLE_VIRTUAL_PMU
                         : "the PMU is advertised, but its MSRs fault (#GP) when read; in a "
                           "virtual machine, " ENABLE_VIRTUAL_PMU;
    case PMU_CAUSE_WRITES_FAULT:
        return "the PMU's MSRs can be read, but writes fault (#GP); in a virtual "
               "machine, " ENABLE_VIRTUAL_PMU;
    case PMU_CAUSE_WRITES_IGNORED:
        return amd_guest ? "writes to the counter MSRs are ignored: the hypervisor has no PMU or "
                           "it is off, which CPUID cannot show on AMD; " ENABLE_VIRTUAL_PMU
                         : "the PMU is advertised, but writes to its MSRs are ignored; in a "
                           "virtual machine, " ENABLE_VIRTUAL_PMU;
    case PMU_CAUSE_NOT_COUNTING:
        return "the PMU is advertised but not counting: a known loop reads 0 on every counter; in "
               "a virtual machine, see that the host's counters work and are not filtered or taken";
    case PMU_CAUSE_MISCOUNTING:
        return "the counters move, but a known loop's count is far from right; in a virtual "
               "machine, stop other users of the host's counters, such as its NMI watchdog";
    case PMU_CAUSE_FIRMWARE:
        return "firmware is using every counter: turn off its power or performance monitoring in "
               "the firmware's set-up, or ask to take its counters";
    default:
        return "the PMU has not been probed";
    }
}

/* Each finding is offered in turn, and the wanted one among those that apply is kept. */
struct selection {
    unsigned to_skip;
    const char *sentence;
};

static bool offer(struct selection *selection, bool applies, const char *sentence)
{
    if (!applies || selection->sentence || selection->to_skip-- > 0)
        return false;
    selection->sentence = sentence;
    return true;
}

static void offer_errata(struct selection *selection, const struct pmu *pmu)
{
    uint32_t quirks = pmu->caps.quirks;
    bool cautious = pmu->flags & PMU_CAUTIOUS;

    offer(selection, pmu->findings & PMU_FOUND_CPUID_LIMIT,
          "firmware had limited CPUID's leaves, which hid the PMU; the limit is lifted");
    offer(selection, pmu->findings & PMU_FOUND_NO_GLOBAL_CONTROL,
          "the global control register is advertised but faults; counting by snapshots instead");
    offer(selection, pmu->findings & PMU_FOUND_TSX_ABORTS,
          "TSX force-abort is on, which frees general 3; RTM transactions will abort");
    offer(selection, pmu->findings & PMU_FOUND_TSX_HAS_COUNTER,
          "general 3 is left out: TSX force-abort microcode may be using it");
    offer(selection, pmu->findings & PMU_FOUND_WEAK_LFENCE,
          "LFENCE may not hold back dispatch, so a window's edges can blur by a few instructions");
    offer(selection, pmu->findings & PMU_FOUND_SPEC_LOCK_MAP_OFF,
          "SpecLockMap is turned off for exact counts");
    offer(selection, pmu->findings & PMU_FOUND_SPEC_LOCK_MAP,
          "SpecLockMap is on: bit 54 of the host's MSR 0xC0011020 turns it off");
    offer(selection, quirks & PMU_QUIRK_FIXED_ASSUMED && !cautious,
          "this CPU has three fixed counters, though CPUID says fewer");
    offer(selection, quirks & PMU_QUIRK_HYBRID_EXTRA && !cautious,
          "this P-core has 2 general counters and 1 fixed counter more than CPUID says");
    offer(selection, quirks & PMU_QUIRK_FLUSH_COUNTERS,
          "counters are flushed before each use (errata AAK100, AAP53, BD53)");
    offer(selection, quirks & PMU_QUIRK_UPPER_NEED_OS && pmu->caps.usable & PMU_SLOT_BIT(4),
          "user-only events are kept off general 4 to 7, which would stay at zero");
    offer(selection, quirks & PMU_QUIRK_SAMPLE_ALONE,
          "events are sampled one at a time: interrupts can be lost otherwise (erratum 1023)");
    offer(selection, quirks & PMU_QUIRK_OVERCOUNTS,
          "this core is known to count a few too many retired instructions and branches");
    offer(selection,
          pmu->caps.core == PMU_CORE_UNKNOWN || pmu->caps.core == PMU_CORE_ZHAOXIN_UNKNOWN,
          "this core is not in the tables: it gets the events that CPUID offers, and raw codes");
}

bool pmu_finding(const struct pmu *pmu, unsigned index, char text[PMU_FINDING_SIZE])
{
    struct selection selection = {index, NULL};
    const char *pattern = ": {0}";
    uint32_t slots = 0; /* those to name after the sentence */

    if (offer(&selection, pmu->firmware,
              pmu->flags & PMU_TAKE_FIRMWARE_COUNTERS
                  ? "counters taken from firmware, which was using them"
                  : "counters owned by firmware, left running and planned around"))
        slots = pmu->firmware;
    if (pmu->cause == PMU_CAUSE_NONE) {
        if (offer(&selection, pmu->dead, "dead counters, left out as they failed a test count"))
            slots = pmu->dead;
        if (offer(&selection, pmu->crowded,
                  "counters left out, as not all count at once (the host may be using one)"))
            slots = pmu->crowded;
        offer_errata(&selection, pmu);
    }
    size_t used =
        PMU_FORMAT(text, PMU_FINDING_SIZE, selection.sentence ? "{0}" : "", selection.sentence);
    PMU_FOR_EACH_SLOT (slot, slots) {
        used += PMU_FORMAT(text + used, PMU_FINDING_SIZE - used, pattern, pmu_slot_name(slot));
        pattern = ", {0}";
    }
    return selection.sentence != NULL;
}
