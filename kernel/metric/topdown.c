/* The top-down tree: its shape, the path to its bottleneck, and what to do next. */
#include "kernel/metric/set.h"

#include "arch/memory.h"
#include "kernel/measure/countable.h"
#include "lib/libc.h"
#include "lib/string.h"

/* In percent, for a vendor that gives no thresholds. */
#define LARGE_SHARE 20

/* For the first two levels, by a glob that fits Intel's name and AMD's. The first row is taken. */
static const struct advice {
    const char *name, *event, *meaning;
} advice[] = {
    {"*fetch_latency|*_latency", "L1-icache-load-misses",
     "The core waits for its code, which misses the instruction cache or the TLB"},
    {"*_bandwidth", "branches",
     "The code arrives too slowly: it has many taken branches, or outgrows the decoded cache"},
    {"*mispredicts", "branch-misses",
     "Work is thrown away after branches that the core predicted wrongly"},
    {"*machine_clears|*_restarts", "cycles",
     "Work is thrown away when the pipeline is cleared, as for faults or code that is rewritten"},
    {"*memory_bound|*_memory", "L1-dcache-load-misses", "The core waits for loads and stores"},
    {"*core_bound|*_cpu", "cycles",
     "The core waits for long chains of dependent instructions, or for busy execution units"},
    {"*frontend_bound", "L1-icache-load-misses",
     "The core is short of instructions: the code is too large for its caches, or jumps a lot"},
    {"*bad_speculation", "branch-misses",
     "Work is thrown away, mostly after mispredicted branches"},
    {"*backend_bound", "cycles",
     "The core has instructions but cannot finish them: it waits for memory, or for earlier "
     "results"},
    {"*retiring|*light_operations|*_fastpath", "instructions",
     "The core is doing useful work, so only fewer instructions would make this faster"},
    {"*heavy_operations|*_microcode", "cycles",
     "The core is busy with instructions that each take many operations"},
};

/* Calls `accepts` with each part of `list` until it does, and returns that part or NULL. */
static const char *first_part(const char *list, char separator,
                              bool (*accepts)(const char *part, const void *argument),
                              const void *argument)
{
    for (const char *end; *list; list = *end ? end + 1 : end) {
        end = strchr(list, separator) ?: list + strlen(list);

        char *part = memory_scratch_text(list, end - list);

        if (part && accepts(part, argument))
            return part;
    }
    return NULL;
}

static bool fits_name(const char *glob, const void *name)
{
    return glob_matches(name, glob, false);
}

static const struct advice *advice_on(const struct formula *formula)
{
    for (size_t i = 0; formula->level <= 2 && i < COUNT_OF(advice); i++)
        if (first_part(advice[i].name, '|', fits_name, formula->listed.name))
            return &advice[i];
    return NULL;
}

static bool can_be_sampled(const char *name, const void *caps)
{
    struct pmu_event event;
    struct pmu_event_label label;
    struct pmu_parse_error error;
    size_t count = 0;

    if (!pmu_parse_events(caps, tables.events, name, PMU_RING_ALL, &event, &label, &count, 1,
                          &error))
        return false;
    countable_check(caps, &event);
    return event.status != PMU_NOT_SUPPORTED;
}

static const char *event_to_sample(const struct shown_metric *shown, const struct pmu_caps *caps)
{
    const struct advice *own = advice_on(shown->formula);

    if (own && can_be_sampled(own->event, caps))
        return own->event;
    return first_part(shown->formula->listed.sampled_events, ';', can_be_sampled, caps)
               ?: shown->parent ? shown->parent->sampled_event
                                : "cycles";
}

static void show_children(struct metric_set *set, const struct shown_metric *parent, unsigned level,
                          const struct pmu_caps *caps)
{
    for (struct formula *each = set->all.list; each < set->all.list + set->all.count; each++) {
        if (each->is_shown || each->level > level ||
            !formula_is_child(each, parent ? parent->formula : NULL))
            continue;
        struct shown_metric *shown = &set->shown[set->count++];

        each->is_shown = true;
        *shown = (struct shown_metric){each, each->listed.name, parent, .is_in_tree = true};
        shown->sampled_event = event_to_sample(shown, caps);
        show_children(set, shown, level, caps);
    }
}

bool topdown_show(struct metric_set *set, unsigned level, struct context *context)
{
    show_children(set, NULL, level, &context->pmu.caps);
    return set->count;
}

/* At the top, a large loss comes before useful work, however much of that there is. */
static bool is_large_loss(const struct metric_value *value)
{
    return value->level == 1 && !glob_matches(value->name, "*retiring", false) &&
           (value->has_threshold ? value->is_past_threshold
                                 : value->billionths > (__int128)LARGE_SHARE * BILLION);
}

static bool outweighs(const struct metric_value *value, const struct metric_value *other)
{
    if (is_large_loss(value) != is_large_loss(other))
        return is_large_loss(value);
    return value->billionths > other->billionths;
}

/* NULL unless the children that have values explain much of the parent. */
static struct metric_value *worst_child(const struct metric_set *set, struct metric_value *values,
                                        const struct metric_value *parent)
{
    const struct shown_metric *shown_parent = parent ? &set->shown[parent - values] : NULL;
    struct metric_value *worst = NULL;
    bool are_all_known = true;

    for (size_t i = 0; i < set->count; i++) {
        if (!set->shown[i].is_in_tree || set->shown[i].parent != shown_parent)
            continue;
        are_all_known &= metric_has_value(&values[i]);
        if (metric_has_value(&values[i]) && values[i].billionths > 0 &&
            (!worst || outweighs(&values[i], worst)))
            worst = &values[i];
    }
    __int128 whole = parent ? parent->billionths : (__int128)100 * BILLION;

    return worst && (are_all_known || 2 * worst->billionths > whole) ? worst : NULL;
}

void topdown_find_bottleneck(const struct metric_set *set, struct metric_value *values)
{
    struct metric_value *deepest = NULL;

    for (struct metric_value *child; (child = worst_child(set, values, deepest)); deepest = child)
        child->is_bottleneck = true;
    if (!deepest)
        return;
    const struct shown_metric *shown = &set->shown[deepest - values];
    const struct advice *own = advice_on(shown->formula);

    deepest->meaning = own ? own->meaning : shown->formula->listed.description;
    deepest->sampled_event = shown->sampled_event;
}
