/* From counts to the values of metrics. */
#include "kernel/metric/set.h"

#include "arch/memory.h"
#include "lib/format.h"
#include "lib/libc.h"

#define LARGEST_VALUE 1e24

/* A formula's value, and the worst of what it rests on. */
struct outcome_of_formula {
    double value;
    const struct count *lacking, *substitute;
    bool has_stand_in, is_inexact;
};

struct evaluation {
    const struct measurement *measurement;
    struct outcome_of_formula *outcomes; /* by the formulas' indices */
    struct outcome_of_formula *present;
};

/* As in perf, times are in seconds and energies in joules. */
static double read_count(struct outcome_of_formula *outcome, const struct count *count)
{
    if (!count_has_value(count)) {
        outcome->lacking = outcome->lacking ?: count;
        return NOT_A_NUMBER;
    }
    double mean = (double)count->value.sum / (double)count->value.count;

    if (count->status == PMU_SUBSTITUTE)
        outcome->substitute = count;
    outcome->is_inexact |= !is_retire_event(count->generic);
    return mean / (count->is_in_ns ? 1e9 : count->is_in_microjoules ? 1e6 : 1);
}

static double read_leaf(void *context, const struct node *leaf)
{
    const struct evaluation *evaluation = context;
    struct outcome_of_formula *outcome = evaluation->present;

    if (leaf->kind == NODE_EVENT)
        return read_count(outcome, &evaluation->measurement->counts[leaf->index]);
    const struct outcome_of_formula *inner = &evaluation->outcomes[leaf->index];

    outcome->lacking = outcome->lacking ?: inner->lacking;
    outcome->substitute = outcome->substitute ?: inner->substitute;
    outcome->has_stand_in |= inner->has_stand_in;
    outcome->is_inexact |= inner->is_inexact;
    return inner->lacking ? NOT_A_NUMBER : inner->value;
}

static const char *note_on(const struct count *count)
{
    const char *note = count->note ?: "it has no count";
    size_t size = strlen(count->name) + sizeof(": ") + strlen(note);
    char *text = memory_scratch(size, 1);

    return text ? format(text, size, "%s: %s", count->name, note) : note;
}

static void set_status(struct metric_value *value, enum pmu_status status, const char *note)
{
    value->status = status;
    value->note = note;
}

static void judge(struct metric_value *value, const struct outcome_of_formula *outcome,
                  double scale)
{
    double scaled = outcome->value * scale;

    if (outcome->lacking)
        set_status(value, outcome->lacking->status, note_on(outcome->lacking));
    else if (!(__builtin_fabs(scaled) < LARGEST_VALUE))
        set_status(value, PMU_NOT_COUNTED,
                   scaled != scaled ? "it divides by 0" : "it is too large");
    else if (outcome->substitute)
        set_status(value, PMU_SUBSTITUTE, note_on(outcome->substitute));
    else if (outcome->has_stand_in)
        set_status(value, PMU_SUBSTITUTE, "from events, in place of PERF_METRICS");
    else
        set_status(value, PMU_COUNTED, NULL);
    if (metric_has_value(value))
        value->billionths = (__int128)(scaled * BILLION + (scaled < 0 ? -0.5 : 0.5));
    value->is_exact = !outcome->is_inexact;
    value->is_elsewhere = outcome->lacking && outcome->lacking->note == side_is_read_elsewhere;
}

static void fill_in(struct metric_value *value, const struct shown_metric *shown,
                    const struct metric_set *set, struct evaluation evaluation)
{
    const struct formula *formula = shown->formula;
    struct outcome_of_formula of_threshold = {0};

    *value = (struct metric_value){shown->name, .unit = formula ? formula->unit : ""};
    if (!formula) {
        set_status(value, PMU_NOT_SUPPORTED,
                   tables.metrics ? "the vendors' tables have no such formulas for this core"
                                  : NO_TABLES);
        return;
    }
    judge(value, &evaluation.outcomes[formula - set->all.list], formula->scale);
    value->level = shown->is_in_tree ? formula->level : 0;
    value->parent = shown->parent ? shown->parent->name : NULL;
    value->has_threshold = formula->threshold && metric_has_value(value);
    evaluation.present = &of_threshold;
    value->is_past_threshold =
        value->has_threshold && expression_value(formula->threshold, read_leaf, &evaluation) > 0;
}

static bool evaluate(const struct metric_set *set, struct measurement *measurement,
                     struct outcome_of_formula *outcomes)
{
    struct evaluation evaluation = {measurement, .outcomes = outcomes};

    if (!(measurement->values = SCRATCH_ARRAY(struct metric_value, set->count)))
        return false;
    measurement->value_count = set->count;
    for (const struct formula *each = set->first; each; each = each->next) {
        evaluation.present = &outcomes[each - set->all.list];
        *evaluation.present =
            (struct outcome_of_formula){.has_stand_in = each->origin == FORMULA_STAND_IN};
        evaluation.present->value = expression_value(each->tree, read_leaf, &evaluation);
    }
    for (size_t i = 0; i < set->count; i++)
        fill_in(&measurement->values[i], &set->shown[i], set, evaluation);
    topdown_find_bottleneck(set, measurement->values);
    return true;
}

bool metrics_evaluate(const struct metric_set *set, struct measurement *measurement)
{
    struct outcome_of_formula *outcomes = SCRATCH_ARRAY(struct outcome_of_formula, set->all.count);
    bool has_room = outcomes;

    cpu_reset_vector_state();
    for (size_t i = 0; has_room && i < measurement->region_count; i++)
        has_room = evaluate(set, &measurement->regions[i], outcomes);
    return has_room && evaluate(set, measurement, outcomes);
}
