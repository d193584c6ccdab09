#include "kernel/metric/built_in.h"

#include "pmu/extra/extra.h"

#define RATE(name, part, whole, group, what)                                                       \
    {                                                                                              \
        name, part " / " whole, "", "100%", group, what, ""                                        \
    }

/* perf's names. -d adds the group Default2, and each further -d the next. */
static const struct listed_metric common[] = {
    {"insn_per_cycle", "instructions / cycles", "", "", "Default", "Instructions a cycle", ""},
    RATE("branch_miss_rate", "branch\\-misses", "branches", "Default",
         "Branches that are mispredicted"),
    RATE("l1d_miss_rate", "L1\\-dcache\\-load\\-misses", "L1\\-dcache\\-loads", "Default2",
         "Loads that miss the level 1 cache"),
    RATE("llc_miss_rate", "LLC\\-load\\-misses", "LLC\\-loads", "Default2",
         "Loads from the last-level cache that miss it"),
    RATE("l1i_miss_rate", "L1\\-icache\\-load\\-misses", "L1\\-icache\\-loads", "Default3",
         "Fetches that miss the instruction cache"),
    RATE("dtlb_miss_rate", "dTLB\\-load\\-misses", "dTLB\\-loads", "Default3",
         "Loads that miss the TLB"),
    RATE("itlb_miss_rate", "iTLB\\-load\\-misses", "iTLB\\-loads", "Default3",
         "Fetches that miss the TLB"),
    RATE("l1_prefetch_miss_rate", "L1\\-dcache\\-prefetch\\-misses", "L1\\-dcache\\-prefetches",
         "Default4", "Prefetches that miss the level 1 cache"),
};

#define STAND_IN(name, expression)                                                                 \
    {                                                                                              \
        name, expression, "", "", "", "", ""                                                       \
    }

#define STAND_INS_FOR_SLOTS 2

/* What Intel's own formulas use on a machine without the register. */
static const struct listed_metric stand_ins[] = {
    STAND_IN("topdown-retiring", "uops_retired.slots"),
    STAND_IN("topdown-fe-bound", "r019c"),
    STAND_IN("topdown-be-bound", "topdown.backend_bound_slots"),
    STAND_IN(
        "topdown-bad-spec",
        "max(topdown.slots - topdown\\-retiring - topdown\\-fe\\-bound - topdown\\-be\\-bound, 0)"),
    STAND_IN("topdown-heavy-ops", "uops_retired.heavy"),
    STAND_IN("topdown-br-mispredict", "topdown.br_mispredict_slots"),
    STAND_IN("topdown-fetch-lat",
             "idq_bubbles.fetch_latency if has_event(idq_bubbles.fetch_latency) "
             "else 6 * idq_uops_not_delivered.cycles_0_uops_deliv.core"),
    STAND_IN("topdown-mem-bound", "topdown.memory_bound_slots"),
    /* The last ones are for fixed counter 3, which KVM hides. */
    STAND_IN("topdown.slots", "topdown.slots_p"),
    STAND_IN("slots", "topdown.slots_p"),
};

#define LEVEL_1_SHARES 4

#define SHARE(name, part, whole, group, what) RATE("tma_" name, "(" part ")", whole, group, what)

#define LEVEL_1(retiring, bad_speculation, front_end, back_end, whole)                             \
    SHARE("backend_bound", back_end, whole, "TopdownL1",                                           \
          "Slots that the back end could not take"),                                               \
        SHARE("bad_speculation", bad_speculation, whole, "TopdownL1",                              \
              "Slots whose work was thrown away"),                                                 \
        SHARE("frontend_bound", front_end, whole, "TopdownL1",                                     \
              "Slots that the front end left empty"),                                              \
        SHARE("retiring", retiring, whole, "TopdownL1", "Slots whose work retired")

#define FIELD(name) "topdown\\-" name
#define ALL_FIELDS                                                                                 \
    "(" FIELD("retiring") " + " FIELD("bad\\-spec") " + " FIELD("fe\\-bound") " + " FIELD(         \
        "be\\-bound") ")"

/* The register has one part of each share. The other part is the rest. */
#define LEVEL_2(parent, whole, first, part, second)                                                \
    SHARE(first, FIELD(part), ALL_FIELDS, "TopdownL2;tma_" parent "_group",                        \
          "A part of tma_" parent),                                                                \
        SHARE(second, "max(" FIELD(whole) " - " FIELD(part) ", 0)", ALL_FIELDS,                    \
              "TopdownL2;tma_" parent "_group", "The rest of tma_" parent)

static const struct listed_metric p_core_tree[] = {
    LEVEL_1(FIELD("retiring"), FIELD("bad\\-spec"), FIELD("fe\\-bound"), FIELD("be\\-bound"),
            ALL_FIELDS),
    LEVEL_2("backend_bound", "be\\-bound", "memory_bound", "mem\\-bound", "core_bound"),
    LEVEL_2("bad_speculation", "bad\\-spec", "branch_mispredicts", "br\\-mispredict",
            "machine_clears"),
    LEVEL_2("frontend_bound", "fe\\-bound", "fetch_latency", "fetch\\-lat", "fetch_bandwidth"),
    LEVEL_2("retiring", "retiring", "heavy_operations", "heavy\\-ops", "light_operations"),
};

/* Some lists have only the name for a general counter. */
#define SLOTS(kind)                                                                                \
    "(topdown_" kind ".all if has_event(topdown_" kind ".all) else topdown_" kind ".all_p)"

static const struct listed_metric e_core_tree[] = {
    LEVEL_1(SLOTS("retiring"), SLOTS("bad_speculation"), SLOTS("fe_bound"), SLOTS("be_bound"),
            "(" SLOTS("retiring") " + " SLOTS("bad_speculation") " + " SLOTS(
                "fe_bound") " + " SLOTS("be_bound") ")"),
};

_Static_assert(COUNT_OF(common) + COUNT_OF(stand_ins) + COUNT_OF(p_core_tree) <=
                   MOST_BUILT_IN_FORMULAS,
               "they must fit");

static bool has_register(const struct pmu_caps *caps)
{
    return pmu_core_is_between(caps->core, PMU_CORE_ICE_LAKE, PMU_CORE_COYOTE_COVE);
}

struct built_in_formulas formulas_of_every_cpu(void)
{
    return (struct built_in_formulas){common, COUNT_OF(common)};
}

struct built_in_formulas formulas_of_plain_tree(const struct pmu_caps *caps)
{
    if (has_register(caps))
        return (struct built_in_formulas){
            p_core_tree, caps->core == PMU_CORE_ICE_LAKE ? LEVEL_1_SHARES : COUNT_OF(p_core_tree)};
    if (pmu_core_is_between(caps->core, PMU_CORE_TREMONT, PMU_CORE_ARCTIC_WOLF) && tables.metrics)
        return (struct built_in_formulas){e_core_tree, COUNT_OF(e_core_tree)};
    return (struct built_in_formulas){0};
}

struct built_in_formulas formulas_of_stand_ins(const struct pmu_caps *caps)
{
    size_t needless = caps->usable & PMU_SLOT_BIT(PMU_TOPDOWN_SLOT) ? STAND_INS_FOR_SLOTS : 0;

    return (struct built_in_formulas){stand_ins,
                                      has_register(caps) ? COUNT_OF(stand_ins) - needless : 0};
}
