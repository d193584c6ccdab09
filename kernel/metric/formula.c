#include "kernel/metric/formula.h"

#include "arch/memory.h"
#include "kernel/metric/built_in.h"
#include "kernel/metric/metrics.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define LONGEST_NAME 100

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

    while (is_digit(*end) || *end == '_' || is_letter(*end))
        end++;
    if (end == start || is_digit(*start) || end - start > LONGEST_NAME || *skip_blanks(end) != '=')
        return problem_set(
            problem,
            "--metric takes NAME=EXPRESSION, with a name of up to %d letters, digits "
            "and _, not '%.60s'",
            LONGEST_NAME, definition);
    char *name = memory_scratch_text(start, end - start);

    if (!name)
        return problem_set(problem, "not enough memory for the metrics");
    if (formulas_find(all, name))
        return problem_set(problem, "--metric defines %s twice", name);
    add(all, &(struct listed_metric){name, skip_blanks(end) + 1, "", "", "", "", ""})->origin =
        FORMULA_OWN;
    return true;
}

static void add_missing(struct formulas *all, struct built_in_formulas more, bool are_stand_ins)
{
    for (const struct listed_metric *each = more.list; each < more.list + more.count; each++)
        if (!formulas_find(all, each->name))
            add(all, each)->origin = are_stand_ins ? FORMULA_STAND_IN : FORMULA_LISTED;
}

static bool has_tree(const struct formulas *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->list[i].level)
            return true;
    return false;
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
    all->list =
        SCRATCH_ARRAY(struct formula, definitions->count + listed_count + MOST_BUILT_IN_FORMULAS);
    if (!all->list)
        return problem_set(problem, "not enough memory for the metrics");
    for (size_t i = 0; i < definitions->count; i++)
        if (!add_definition(all, definitions->words[i], problem))
            return false;
    for (size_t i = 0; tables_metric(&tables, all->list_title, i, &listed); i++)
        if (!formulas_find(all, listed.name))
            add(all, &listed);
    add_missing(all, formulas_of_every_cpu(), false);
    if (!has_tree(all))
        add_missing(all, formulas_of_plain_tree(caps), false);
    if (with_stand_ins)
        add_missing(all, formulas_of_stand_ins(caps), true);
    return true;
}

struct formula *formulas_find(const struct formulas *all, const char *name)
{
    for (struct formula *each = all->list; each < all->list + all->count; each++)
        if (same_name(each->listed.name, name))
            return each;
    return NULL;
}
