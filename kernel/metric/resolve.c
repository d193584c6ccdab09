#include "kernel/metric/resolve.h"

#include "arch/smp.h"
#include "arch/tsc.h"
#include "kernel/measure/countable.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

/* Of operations and formulas within each other: what the stack has room for. */
#define MOST_DEPTH 256

struct scope {
    struct resolver *resolver;
    const struct formula *formula;
    bool may_count_more;
};

static bool fail(const struct scope *scope, const char *cause)
{
    struct problem *problem = scope->resolver->problem;
    struct problem inner;

    problem_set(&inner, "%s", cause);
    return problem_set(problem, "in the metric %s, %s", scope->formula->listed.name, inner.text);
}

/* A parked sibling leaves a core to one CPU, which is what the formulas mean by SMT being off. */
static bool resolve_literal(const struct scope *scope, struct node *node)
{
    unsigned cpus = smp_cpu_count(), packages = smp_package_count();
    const struct {
        const char *name;
        uint64_t value;
    } literals[] = {{"#SMT_on", scope->resolver->shares_core},
                    {"#core_wide", 1},
                    {"#num_cpus", cpus},
                    {"#num_cpus_online", cpus},
                    {"#num_cores", smp_sibling() < 0 ? cpus : cpus / 2},
                    {"#num_dies", packages},
                    {"#num_packages", packages},
                    {"#SYSTEM_TSC_FREQ", tsc_rate().hz},
                    {"#has_pmem", 0},
                    {"#target_cpu", 1},
                    {"#slots", 0}};
    struct suggestion near = {.word = node->name};

    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        if (same_name(node->name, literals[i].name)) {
            *node = (struct node){NODE_NUMBER, .number = (double)literals[i].value};
            return true;
        }
        suggestion_offer(&near, literals[i].name);
    }
    problem_unknown(scope->resolver->problem, "constant", &near, "the manual lists them");
    return fail(scope, scope->resolver->problem->text);
}

static bool has_event(struct context *context, const char *name)
{
    struct pmu_event event;
    struct pmu_event_label label;
    struct pmu_parse_error error;
    struct side_event side;
    size_t count = 0;

    if (!pmu_parse_events(&context->pmu.caps, tables.events, name, PMU_RING_ALL, &event, &label,
                          &count, 1, &error))
        return false;
    if (side_recognise(&side, &event, &label))
        return !side_lack(&side, &event, &context->pmu);
    countable_check(&context->pmu.caps, &event);
    return event.status != PMU_NOT_SUPPORTED;
}

/* A hybrid part's formulas have the stand-ins' names within cpu_core/.../. */
static struct formula *formula_named(const struct formulas *all, const char *name)
{
    const char *inner = after_prefix(name, "cpu_core/");
    char bare[32];
    struct formula *found =
        inner
            ? formulas_find(all, format(bare, sizeof(bare), "%.*s", (int)strlen(inner) - 1, inner))
            : NULL;

    return found && found->origin == FORMULA_STAND_IN ? found : formulas_find(all, name);
}

static bool resolve_name(const struct scope *scope, struct node *node)
{
    struct resolver *resolver = scope->resolver;
    struct formula *formula = formula_named(&resolver->all, node->name);
    struct context *context = resolver->context;

    if (!scope->may_count_more && (!formula || formula->state != FORMULA_RESOLVED)) {
        *node = (struct node){NODE_NUMBER, .number = NOT_A_NUMBER};
        return true;
    }
    if (formula && formula->state == FORMULA_RESOLVING)
        return fail(scope, "a metric is defined by way of itself");
    if (formula) {
        *node = (struct node){NODE_FORMULA, .index = formula - resolver->all.list};
        return resolve_formula(resolver, formula);
    }
    node->kind = NODE_EVENT;
    return plan_add_event(&context->plan, &context->pmu.caps, node->name,
                          scope->formula->origin != FORMULA_OWN, &node->index, resolver->problem) ||
           fail(scope, resolver->problem->text);
}

static double read_nothing(void *context, const struct node *leaf)
{
    (void)context;
    return leaf->number;
}

static bool resolve(const struct scope *scope, struct node *node);

/* The branch that is never taken adds no event. */
static bool resolve_operation(const struct scope *scope, struct node *node)
{
    bool is_constant = true;

    if (node->kind == NODE_IF) {
        if (!resolve(scope, node->operands[1]))
            return false;
        if (node->operands[1]->kind == NODE_NUMBER) {
            *node = *node->operands[node->operands[1]->number != 0 ? 0 : 2];
            return resolve(scope, node);
        }
    }
    for (size_t i = 0; i < COUNT_OF(node->operands) && node->operands[i]; i++) {
        if ((node->kind != NODE_IF || i != 1) && !resolve(scope, node->operands[i]))
            return false;
        is_constant &= node->operands[i]->kind == NODE_NUMBER;
    }
    if (is_constant)
        *node = (struct node){NODE_NUMBER, .number = expression_value(node, read_nothing, NULL)};
    return true;
}

static bool resolve(const struct scope *scope, struct node *node)
{
    struct resolver *resolver = scope->resolver;
    bool is_resolved = true;

    if (++resolver->depth > MOST_DEPTH)
        return fail(scope, "metrics and operations lie too deep within each other");
    if (node->kind == NODE_HAS_EVENT)
        *node = (struct node){NODE_NUMBER, .number = has_event(resolver->context, node->name)};
    else if (node->kind == NODE_LITERAL)
        is_resolved = resolve_literal(scope, node);
    else if (node->kind == NODE_NAME)
        is_resolved = resolve_name(scope, node);
    else if (node->kind >= NODE_IF)
        is_resolved = resolve_operation(scope, node);
    resolver->depth--;
    return is_resolved;
}

static bool parse(const struct scope *scope, const char *text, struct node **tree)
{
    struct problem *problem = scope->resolver->problem;

    return (*tree = expression_parse(text, problem)) ? resolve(scope, *tree)
                                                     : fail(scope, problem->text);
}

bool resolve_formula(struct resolver *resolver, struct formula *formula)
{
    if (formula->state == FORMULA_RESOLVED)
        return true;
    formula->state = FORMULA_RESOLVING;
    if (!parse(&(struct scope){resolver, formula, true}, formula->listed.expression,
               &formula->tree))
        return false;
    formula->state = FORMULA_RESOLVED;
    *resolver->last = formula;
    resolver->last = &formula->next;
    return true;
}

bool resolve_threshold(struct resolver *resolver, struct formula *formula, bool may_count_more)
{
    return !*formula->listed.threshold || parse(&(struct scope){resolver, formula, may_count_more},
                                                formula->listed.threshold, &formula->threshold);
}
