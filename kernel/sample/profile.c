#include "kernel/sample/profile.h"

#include "lib/libc.h"
#include "lib/sort.h"

#define OPCODE_RET       0xc3
#define FIRST_TABLE_SIZE 256
#define HASH_MULTIPLIER  UINT64_C(0x9e3779b97f4a7c15)

/* Open addressing, at most half full. */
struct table {
    struct stack **entries;
    size_t size, used;
};

static struct stack **find(const struct table *table, const uint64_t *addresses, size_t depth)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < depth; i++)
        hash = (hash ^ hash >> 32 ^ addresses[i]) * HASH_MULTIPLIER;
    for (size_t index = hash >> 32;; index++) {
        struct stack **entry = &table->entries[index & (table->size - 1)];
        size_t same = 0;

        if (!*entry)
            return entry;
        while ((*entry)->depth == depth && same < depth &&
               (*entry)->address[same] == addresses[same])
            same++;
        if (same == depth)
            return entry;
    }
}

static bool grow(struct table *table)
{
    struct table old = *table;

    table->size = max_u64(2 * old.size, FIRST_TABLE_SIZE);
    table->entries = SCRATCH_ARRAY(struct stack *, table->size);
    for (size_t i = 0; table->entries && i < old.size; i++)
        if (old.entries[i])
            *find(table, old.entries[i]->address, old.entries[i]->depth) = old.entries[i];
    return table->entries;
}

/* NULL: out of memory. */
static struct stack *add(struct table *table, const uint64_t *addresses, size_t depth)
{
    if (2 * table->used >= table->size && !grow(table))
        return NULL;
    struct stack **entry = find(table, addresses, depth);

    if (!*entry) {
        *entry = memory_scratch(sizeof(struct stack) + depth * sizeof(uint64_t), 8);
        if (!*entry)
            return NULL;
        (*entry)->depth = depth;
        memcpy((*entry)->address, addresses, depth * sizeof(uint64_t));
        table->used++;
    }
    (*entry)->count++;
    return *entry;
}

static int more_frequent_first(const void *a, const void *b)
{
    const struct stack *left = *(struct stack *const *)a, *right = *(struct stack *const *)b;

    if (left->count != right->count)
        return compare_u64(right->count, left->count);
    return compare_u64(left->address[0], right->address[0]);
}

/* At its first instruction and at its RET, a function has no frame, and RBP is still its caller's.
 */
static bool returns_to_top_of_stack(const struct object *workload, uint64_t address)
{
    const struct object *object = object_at(workload, address);
    const struct symbol *function = symbol_at(object, address);

    return function &&
           (address == function->start || (address - object->start < object->code_size &&
                                           object->code[address - object->start] == OPCODE_RET));
}

static struct stack *add_sample(struct table *table, uint64_t *address, size_t depth,
                                const struct workload *workload)
{
    for (size_t i = 0; workload->locate && i < depth; i++)
        address[i] = address[i] ? workload->locate(address[i]) : 0;
    if (depth == 1 || (address[1] && returns_to_top_of_stack(workload->object, address[0])))
        return add(table, address, depth);
    /* The word at RSP is dropped. */
    address[1] = address[0];
    return add(table, address + 1, depth - 1);
}

/* Leaves the rank of each sample's stack in place of its first address. */
static bool merge_stacks(struct profile *profile, const struct sampling *sampling,
                         const struct workload *workload)
{
    const struct sample_options *options = &sampling->options;
    struct table table = {0};

    for (struct sample *sample = options->buffer; sample < sampling->next;
         sample = sample_after(sample, options)) {
        struct stack *stack =
            add_sample(&table, sample->address, sample_depth(sample, options), workload);

        if (!stack)
            return false;
        sample->address[0] = (uint64_t)stack;
        profile->samples++;
    }
    if (!table.entries)
        return true;
    profile->stacks = table.entries;
    for (size_t i = 0; i < table.size; i++)
        if (table.entries[i])
            profile->stacks[profile->stack_count++] = table.entries[i];
    sort(profile->stacks, profile->stack_count, sizeof(*profile->stacks), more_frequent_first);
    for (size_t i = 0; i < profile->stack_count; i++)
        profile->stacks[i]->rank = i;
    for (struct sample *sample = options->buffer; sample < sampling->next;
         sample = sample_after(sample, options))
        sample->address[0] = ((const struct stack *)sample->address[0])->rank;
    return true;
}

bool profile_collect(struct profile *profile, const struct sampling *sampling,
                     const struct workload *workload)
{
    const struct pmu_sampler *sampler = &sampling->sampler;

    profile->noise = sampling->noise;
    profile->skipped = sampling_counter(sampling)->skipped;
    profile->lost = sampling->lost;
    profile->stray = sampler->late + sampler->not_ours;
    profile->missed = sampler->missed;
    return merge_stacks(profile, sampling, workload) &&
           timeline_make(&profile->timeline, sampling, profile->samples, profile->stack_count);
}
