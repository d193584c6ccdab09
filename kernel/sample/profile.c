#include "kernel/sample/profile.h"

#include "kernel/sample/code.h"
#include "kernel/sample/details.h"
#include "lib/libc.h"
#include "lib/sort.h"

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

/* Moves the table's stacks to the start of its entries, and returns how many there are. */
static size_t gather(const struct table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->size; i++)
        if (table->entries[i])
            table->entries[count++] = table->entries[i];
    return count;
}

/* Leaves the rank of each sample's stack in place of its first address. */
static bool merge_stacks(struct profile *profile, const struct sampling *sampling)
{
    const struct sample_options *options = &sampling->options;
    struct table table = {0};

    for (struct sample *sample = options->buffer; sample < sampling->next;
         sample = sample_after(sample, options)) {
        size_t depth;
        const uint64_t *chain = code_resolve_chain(sampling, sample, &depth);
        struct stack *stack = add(&table, chain, depth);

        if (!stack)
            return false;
        sample->address[0] = (uint64_t)stack;
        profile->samples++;
    }
    profile->stacks = table.entries;
    profile->stack_count = gather(&table);
    sort(profile->stacks, profile->stack_count, sizeof(*profile->stacks), more_frequent_first);
    for (size_t i = 0; i < profile->stack_count; i++)
        profile->stacks[i]->rank = i;
    for (struct sample *sample = options->buffer; sample < sampling->next;
         sample = sample_after(sample, options))
        sample->address[0] = ((const struct stack *)sample->address[0])->rank;
    return true;
}

static bool mention(struct table *table, uint64_t address)
{
    return add(table, &address, 1);
}

/* A return address may lie just past the function that made the call. */
static bool mention_all(struct table *table, const struct sample_details *details)
{
    const struct stack_word *words = sample_words(details);
    bool has_room = mention(table, details->interrupted);

    for (size_t i = 0; i < details->branch_count; i++)
        has_room = has_room && mention(table, details->branches[i].from) &&
                   mention(table, details->branches[i].to);
    for (size_t i = 0; i < details->word_count; i++)
        has_room = has_room && (!words[i].is_code || mention(table, words[i].value - 1));
    return has_room;
}

/* Locates the addresses in the details, and drops the branches that were not asked for. */
static bool resolve_details(struct profile *profile, const struct sampling *sampling)
{
    const struct sample_options *options = &sampling->options;
    struct table table = {0};

    for (struct sample *sample = options->buffer; sample < sampling->next;
         sample = sample_after(sample, options)) {
        struct sample_details *details = sample_details(sample, options);

        details->interrupted = workload_locate(sampling->workload, details->interrupted);
        code_resolve_branches(sampling, details);
        if (!mention_all(&table, details))
            return false;
    }
    profile->mentioned = table.entries;
    profile->mentioned_count = gather(&table);
    return true;
}

bool profile_collect(struct profile *profile, const struct sampling *sampling)
{
    profile->noise = sampling->noise;
    profile->lost = sampling->lost;
    profile->skipped = sampling->figures.skipped;
    profile->stray = sampling->figures.stray;
    profile->missed = sampling->figures.missed;
    if (!merge_stacks(profile, sampling) ||
        !timeline_make(&profile->timeline, sampling, profile->samples, profile->stack_count))
        return false;
    return !samples_have_details(&sampling->options) ||
           (resolve_details(profile, sampling) && details_pack(profile, sampling));
}
