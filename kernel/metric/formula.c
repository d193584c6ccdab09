#include "kernel/metric/formula.h"

#include "arch/memory.h"
#include "kernel/metric/metrics.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"
#include "pmu/extra/extra.h"

#define LONGEST_NAME 100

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
};

/* The same for fixed counter 3, which KVM hides. */
static const struct listed_metric slots_stand_ins[] = {
    STAND_IN("topdown.slots", "topdown.slots_p"),
    STAND_IN("slots", "topdown.slots_p"),
};

bool metric_is_in_group(const struct listed_metric *metric, const char *group)
{
    for (const char *each = metric->groups; each && *group; each = strchr(each, ';')) {
        each += *each == ';';

        const char *rest = after_prefix(each, group);

        if (rest && (!*rest || *rest == ';'))
            return true;
    }
    return false;
}

bool formula_is_child(const struct formula *formula, const struct formula *parent)
{
    char group[LONGEST_NAME + sizeof("_group")];

    if (!parent)
        return formula->level == 1;
    return formula->level == parent->level + 1 &&
           metric_is_in_group(&formula->listed,
                              format(group, sizeof(group), "%s_group", parent->listed.name));
}

/* Intel's groups, and AMD's. */
static unsigned level_of(const struct formula *formula)
{
    char group[16];

    for (unsigned level = 1; level <= MAX_TOPDOWN_LEVEL; level++)
        if (metric_is_in_group(&formula->listed,
                               format(group, sizeof(group), "TopdownL%u", level)) ||
            metric_is_in_group(&formula->listed,
                               format(group, sizeof(group), "PipelineL%u", level)))
            return level;
    return 0;
}

static struct formula *add(struct formulas *all, const struct listed_metric *listed)
{
    struct formula *formula = &all->list[all->count++];

    formula->listed = *listed;
    formula->unit = scan_real(listed->scale_and_unit, &formula->scale);
    if (!formula->unit) {
        formula->unit = "";
        formula->scale = 1;
    }
    /* AMD has "%slots" and "%ops" for the same shares. */
    formula->level = *formula->unit == '%' ? level_of(formula) : 0;
    if (formula->level)
        formula->unit = "%";
    return formula;
}

static bool add_definition(struct formulas *all, const char *definition, struct problem *problem)
{
    const char *start = skip_blanks(definition), *end = start;

    while (is_digit(*end) || *end == '_' || (to_lower(*end) >= 'a' && to_lower(*end) <= 'z'))
        end++;
    if (end == start || is_digit(*start) || end - start > LONGEST_NAME || *skip_blanks(end) != '=')
        return problem_set(
            problem,
            "--metric takes NAME=EXPRESSION, with a name of up to %d letters, digits "
            "and _, not '%.60s'",
            LONGEST_NAME, definition);
    char *name = memory_scratch(end - start + 1, 1);

    if (!name)
        return problem_set(problem, "not enough memory for the metrics");
    if (formulas_find(all, memcpy(name, start, end - start)))
        return problem_set(problem, "--metric defines %s twice", name);
    add(all, &(struct listed_metric){name, skip_blanks(end) + 1, "", "", "", "", ""})->origin =
        FORMULA_OWN;
    return true;
}

static void add_stand_ins(struct formulas *all, const struct pmu_caps *caps)
{
    if (caps->core < PMU_CORE_ICE_LAKE || caps->core > PMU_CORE_COYOTE_COVE)
        return;
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        add(all, &stand_ins[i])->origin = FORMULA_STAND_IN;
    if (!(caps->usable & PMU_SLOT_BIT(PMU_TOPDOWN_SLOT)))
        for (size_t i = 0; i < COUNT_OF(slots_stand_ins); i++)
            add(all, &slots_stand_ins[i])->origin = FORMULA_STAND_IN;
}

bool formulas_gather(struct formulas *all, const struct pmu_caps *caps,
                     const struct word_list *definitions, bool with_stand_ins,
                     struct problem *problem)
{
    struct listed_metric listed;
    size_t listed_count = 0;

    *all = (struct formulas){.list_title = pmu_list_title(caps, tables.events)};
    while (tables_metric(&tables, all->list_title, listed_count, &listed))
        listed_count++;
    all->list = SCRATCH_ARRAY(struct formula, definitions->count + listed_count + COUNT_OF(common) +
                                                  COUNT_OF(stand_ins) + COUNT_OF(slots_stand_ins));
    if (!all->list)
        return problem_set(problem, "not enough memory for the metrics");
    for (size_t i = 0; i < definitions->count; i++)
        if (!add_definition(all, definitions->words[i], problem))
            return false;
    for (size_t i = 0; tables_metric(&tables, all->list_title, i, &listed); i++)
        if (!formulas_find(all, listed.name))
            add(all, &listed);
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (!formulas_find(all, common[i].name))
            add(all, &common[i]);
    if (with_stand_ins)
        add_stand_ins(all, caps);
    return true;
}

struct formula *formulas_find(const struct formulas *all, const char *name)
{
    for (struct formula *each = all->list; each < all->list + all->count; each++)
        if (same_name(each->listed.name, name))
            return each;
    return NULL;
}
