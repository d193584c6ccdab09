#include "kernel/sample/hotspots.h"

#include "lib/sort.h"

bool hotspots_create(struct hotspots *hotspots, const struct object *workload)
{
    *hotspots = (struct hotspots){.workload = workload};
    hotspots->count = kernel_object()->symbol_count + 1;
    for (; workload; workload = workload->next)
        hotspots->count += workload->symbol_count + 1;
    hotspots->functions = SCRATCH_ARRAY(struct hotspot, hotspots->count);
    return hotspots->functions;
}

static size_t first_index_of(const struct hotspots *hotspots, const struct object *object)
{
    size_t index = kernel_object()->symbol_count;

    if (object == kernel_object())
        return 0;
    for (const struct object *each = hotspots->workload; each != object; each = each->next)
        index += each->symbol_count + 1;
    return index;
}

static struct hotspot *function_at(const struct hotspots *hotspots, uint64_t address)
{
    const struct object *object = object_at(hotspots->workload, address);
    const struct symbol *symbol = symbol_at(object, address);

    if (!symbol && !(object && object->path))
        return &hotspots->functions[hotspots->count - 1];
    size_t index = symbol ? (size_t)(symbol - object->symbols) : object->symbol_count;
    struct hotspot *function = &hotspots->functions[first_index_of(hotspots, object) + index];

    function->object = object;
    function->symbol = symbol;
    return function;
}

void hotspots_add(struct hotspots *hotspots, const struct profile *profile)
{
    hotspots->samples += profile->samples;
    for (size_t i = 0; i < profile->stack_count; i++) {
        const struct stack *stack = profile->stacks[i];

        function_at(hotspots, stack->address[0])->self += stack->count;
        for (size_t level = 0; level < stack->depth; level++) {
            /* A return address may lie just past the function that made the call. */
            struct hotspot *function = function_at(hotspots, stack->address[level] - (level > 0));

            if (function->last_seen != stack)
                function->inclusive += stack->count;
            function->last_seen = stack;
        }
    }
}

void hotspots_mention(struct hotspots *hotspots, const struct profile *profile)
{
    for (size_t i = 0; i < profile->mentioned_count; i++)
        function_at(hotspots, profile->mentioned[i]->address[0])->last_seen = profile->mentioned[i];
}

static int hotter_first(const void *a, const void *b)
{
    const struct hotspot *left = a, *right = b;

    if (left->self != right->self)
        return compare_u64(right->self, left->self);
    if (left->inclusive != right->inclusive)
        return compare_u64(right->inclusive, left->inclusive);
    return compare_u64((uint64_t)left->symbol, (uint64_t)right->symbol);
}

void hotspots_rank(struct hotspots *hotspots)
{
    size_t kept = 0;

    for (size_t i = 0; i < hotspots->count; i++)
        if (hotspots->functions[i].last_seen)
            hotspots->functions[kept++] = hotspots->functions[i];
    hotspots->count = kept;
    sort(hotspots->functions, kept, sizeof(*hotspots->functions), hotter_first);
}
