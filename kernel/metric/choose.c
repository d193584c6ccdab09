/* From the options to the formulas that are shown, and the events that those need. */
#include "kernel/metric/set.h"

#include "arch/memory.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define MOST_DETAIL 3

static void show(struct metric_set *set, struct formula *formula)
{
    if (!formula->is_shown)
        set->shown[set->count++] = (struct shown_metric){formula, .name = formula->listed.name};
    formula->is_shown = true;
}

/* A metric or a group. */
static bool show_named(struct metric_set *set, const char *name)
{
    bool is_known = false;

    for (struct formula *each = set->all.list; each < set->all.list + set->all.count; each++) {
        if (each->origin != FORMULA_STAND_IN &&
            (same_name(each->listed.name, name) || metric_is_in_group(&each->listed, name))) {
            show(set, each);
            is_known = true;
        }
    }
    return is_known;
}

static const char *remedy(const struct metric_set *set)
{
    if (!tables.metrics)
        return NO_TABLES;
    return set->all.list_title ? "`list metrics` shows this CPU's"
                               : "the vendors' tables do not have this CPU";
}

static bool refuse_unknown(const struct metric_set *set, const char *name, struct problem *problem)
{
    struct suggestion near = {.word = name};

    for (size_t i = 0; i < set->all.count; i++)
        suggestion_offer(&near, set->all.list[i].listed.name);
    return problem_unknown(problem, "metric", &near, remedy(set));
}

static bool show_list(struct metric_set *set, const char *list, bool is_strict,
                      struct problem *problem)
{
    for (const char *next = list, *end; next; next = *end ? end + 1 : NULL) {
        end = strchr(next, ',') ?: next + strlen(next);
        next = skip_blanks(next);

        char *name = memory_scratch_text(next, end - next);

        if (!name)
            return problem_set(problem, "not enough memory for the metrics");
        if (show_named(set, name))
            continue;
        if (is_strict)
            return refuse_unknown(set, name, problem);
        set->shown[set->count++] = (struct shown_metric){.name = name};
    }
    return true;
}

static bool choose(struct metric_set *set, const struct metric_options *options,
                   struct context *context, bool is_strict, struct problem *problem)
{
    size_t most = set->all.count + 1;
    char group[16];

    for (size_t i = 0; i < options->names.count; i++)
        most += strlen(options->names.words[i]) + 1;
    if (!(set->shown = SCRATCH_ARRAY(struct shown_metric, most)))
        return problem_set(problem, "not enough memory for the metrics");
    if ((options->topdown || options->level) &&
        !topdown_show(set, max_u64(options->level, 1), context))
        set->shown[set->count++] = (struct shown_metric){.name = "top-down"};
    for (size_t i = 0; i < options->names.count; i++)
        if (!show_list(set, options->names.words[i], is_strict, problem))
            return false;
    for (size_t i = 0; i < options->definitions.count; i++)
        show(set, &set->all.list[i]);
    for (unsigned i = 0; i < min_u64(options->detail, MOST_DETAIL); i++)
        show_named(set, format(group, sizeof(group), "Default%u", 2 + i));
    return true;
}

static bool resolve_shown(struct resolver *resolver, const struct metric_set *set)
{
    const struct shown_metric *end = set->shown + set->count;

    for (const struct shown_metric *each = set->shown; each < end; each++)
        if (each->formula && !resolve_formula(resolver, each->formula))
            return false;
    for (const struct shown_metric *each = set->shown; each < end; each++)
        if (each->formula && !resolve_threshold(resolver, each->formula, !each->is_in_tree))
            return false;
    return true;
}

/* The top-down register cannot be read at a region's boundaries without losing its precision. */
struct metric_set *metrics_plan(const struct metric_options *options, struct context *context,
                                bool has_regions, bool shares_core, bool is_strict,
                                struct problem *problem)
{
    struct metric_set *set = SCRATCH_ARRAY(struct metric_set, 1);
    bool with_stand_ins = has_regions || !pmu_topdown_enable(&context->pmu);

    cpu_reset_vector_state();
    if (!set || !plan_make_room_for_metrics(&context->plan)) {
        problem_set(problem, "not enough memory for the metrics");
        return NULL;
    }
    if (!formulas_gather(&set->all, &context->pmu.caps, &options->definitions, with_stand_ins,
                         problem) ||
        !choose(set, options, context, is_strict, problem))
        return NULL;

    struct resolver resolver = {set->all, context, shares_core, .problem = problem};

    resolver.last = &resolver.first;
    if (!resolve_shown(&resolver, set))
        return NULL;
    set->first = resolver.first;
    return set;
}

bool metric_set_has(const struct metric_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (same_name(set->shown[i].name, name))
            return true;
    return false;
}

bool metrics_know(const struct pmu_caps *caps, const char *name)
{
    struct formulas all;
    struct problem problem;

    cpu_reset_vector_state();
    return formulas_gather(&all, caps, &(struct word_list){0}, false, &problem) &&
           formulas_find(&all, name);
}

bool metric_sets_are_alike(const struct metric_set *first, const struct metric_set *second)
{
    return first->all.list_title == second->all.list_title && first->all.count == second->all.count;
}

bool metrics_list(const struct pmu_caps *caps,
                  void (*each)(void *context, const struct listed_metric *metric, const char *unit),
                  void *context, struct problem *problem)
{
    struct formulas all;

    cpu_reset_vector_state();
    if (!formulas_gather(&all, caps, &(struct word_list){0}, false, problem))
        return false;
    for (size_t i = 0; i < all.count; i++)
        each(context, &all.list[i].listed, all.list[i].unit);
    return true;
}
