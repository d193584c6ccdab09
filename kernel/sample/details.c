#include "kernel/sample/details.h"

#include "kernel/log/packer.h"

/* Their numbers are part of the log's format. */
enum field {
    FIELD_RANK,
    FIELD_DATA_ADDRESS,
    FIELD_DATA_SOURCE,
    FIELD_LATENCY,
    FIELD_BRANCH_COUNT,
    FIELD_TO,
    FIELD_FROM,
    FIELD_CYCLES,
    FIELD_INTERRUPTED,
    FIELD_FRAME,
    FIELD_STEP,
    FIELD_WORD,
};

/* Each address is given by its distance from the one before, which is also its key. */
static void pack_branches(struct packer *packer, const struct sample_details *details,
                          uint64_t address)
{
    packer_put(packer, FIELD_BRANCH_COUNT, 0, details->branch_count);
    for (size_t i = 0; i < details->branch_count; i++) {
        const struct pmu_branch *branch = &details->branches[i];

        packer_put(packer, FIELD_TO, address, branch->to - address);
        packer_put(packer, FIELD_FROM, branch->to, branch->from - branch->to);
        packer_put(packer, FIELD_CYCLES, branch->from,
                   2 * branch->cycles + branch->is_mispredicted);
        address = branch->from;
    }
}

/* The key is the latest address of code and the distance from its word, so one frame looks the same
 * wherever it lies. */
static void pack_stack(struct packer *packer, const struct sample_details *details,
                       uint64_t sampled)
{
    const struct stack_word *words = sample_words(details);
    uint64_t code = details->interrupted, key = code, next_offset = 0;

    packer_put(packer, FIELD_INTERRUPTED, sampled, code - sampled);
    packer_put(packer, FIELD_FRAME, code, details->frame_offset);
    for (const struct stack_word *word = words; word < words + details->word_count; word++) {
        uint64_t step = (word->offset - next_offset) / 8 + 1;

        packer_put(packer, FIELD_STEP, key, 2 * step + word->is_code);
        key += step;
        packer_put(packer, FIELD_WORD, key, word->value - (word->is_code ? code : word->offset));
        if (word->is_code)
            key = code = word->value;
        next_offset = word->offset + 8;
    }
    packer_put(packer, FIELD_STEP, key, 0);
}

static void pack_samples(struct packer *packer, const struct profile *profile,
                         const struct sampling *sampling)
{
    const struct sample_options *options = &sampling->options;
    uint64_t rank = 0, data_address = 0;

    for (const struct sample *sample = options->buffer; sample < sampling->next;
         sample = sample_after(sample, options)) {
        const struct sample_details *details = sample_details(sample, options);

        packer_put(packer, FIELD_RANK, rank, sample->address[0]);
        rank = sample->address[0];
        if (options->with_data) {
            packer_put(packer, FIELD_DATA_ADDRESS, rank, details->data_address - data_address);
            packer_put(packer, FIELD_DATA_SOURCE, rank, details->data_source);
            packer_put(packer, FIELD_LATENCY, rank, details->latency);
            data_address = details->data_address;
        }
        if (options->branch_kinds)
            pack_branches(packer, details, profile->stacks[rank]->address[0]);
        if (options->call_graph == CALL_GRAPH_DWARF)
            pack_stack(packer, details, profile->stacks[rank]->address[0]);
    }
}

/* With NULL it only finds the size. */
static bool pack_into(char *text, struct profile *profile, const struct sampling *sampling)
{
    struct memory_mark mark = memory_mark();
    struct packer packer = {text, .expected = SCRATCH_ARRAY(uint64_t, PACKER_PLACES)};

    if (!packer.expected)
        return false;
    pack_samples(&packer, profile, sampling);
    profile->details = text;
    profile->details_size = packer_finish(&packer);
    memory_release(mark);
    return true;
}

bool details_pack(struct profile *profile, const struct sampling *sampling)
{
    if (!pack_into(NULL, profile, sampling))
        return false;
    char *text = memory_scratch_raw(profile->details_size, 1);

    return text && pack_into(text, profile, sampling);
}
