#include "kernel/sample/capture.h"

#include "kernel/request/limits.h"

#define LOWEST_CODE (64 * KIB)

_Static_assert(ADDRESS_CALLERS + MAX_CHAIN_DEPTH <= UINT8_MAX, "a sample's depth has eight bits");

size_t capture_largest(const struct sample_options *options)
{
    size_t size = SAMPLE_SIZE(samples_have_chains(options) ? ADDRESS_CALLERS + MAX_CHAIN_DEPTH : 1);

    if (samples_have_details(options))
        size += sizeof(struct sample_details);
    if (options->branch_kinds)
        size += PMU_LBR_MOST_ENTRIES * sizeof(struct pmu_branch);
    if (options->call_graph == CALL_GRAPH_DWARF)
        size += min_u64(MAX_STACK_WORDS, options->stack_size / 8) * sizeof(struct stack_word);
    return size;
}

/* A program's stacks may be anywhere, and have only the pages that it has used. */
static bool is_on_stack(const struct sampling *sampling, uint64_t address, uint64_t size)
{
    const struct memory_range *stack = &sampling->context->thread.stack;

    if (address % 8)
        return false;
    if (!sampling->workload->user_mode)
        return address >= stack->start && address <= stack->end - size;
    return address <= LOWER_HALF_END - size && paging_query(address, NULL, NULL) &&
           (address % PAGE_SIZE + size <= PAGE_SIZE ||
            paging_query(address + size - 1, NULL, NULL));
}

/* Only the workload's stack is read, and only upwards, so no RSP or RBP can fault or loop. */
static size_t follow_frames(const struct sampling *sampling, uint64_t frame, uint64_t *callers)
{
    uint64_t lowest = 0;
    size_t count = 0;

    while (count < MAX_CHAIN_DEPTH - 1 && frame >= lowest && is_on_stack(sampling, frame, 16)) {
        const uint64_t *saved = (const uint64_t *)frame;

        /* Without frame pointers RBP may point at any data of a program's. */
        if (sampling->workload->user_mode && (!saved[1] || saved[1] >= LOWER_HALF_END))
            break;
        callers[count++] = saved[1] | sampling->running.tag;
        lowest = frame + 16;
        frame = saved[0];
    }
    return count;
}

/* Without those of the interrupt itself, and any that start or end in a ring that is not wanted. */
static size_t read_branches(struct sampling *sampling, struct pmu_branch *branches)
{
    unsigned rings = branch_rings_of(sampling);
    size_t count = pmu_lbr_read(&sampling->context->lbr, branches), kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct pmu_branch branch = branches[i];

        if (traps_is_fast_entry(branch.from) || traps_is_fast_entry(branch.to) ||
            (ring_of(sampling, branch.from) | ring_of(sampling, branch.to)) & ~rings)
            continue;
        branch.from |= sampling->running.tag;
        branch.to |= sampling->running.tag;
        branches[kept++] = branch;
    }
    return kept;
}

static size_t read_calls(struct sampling *sampling, uint64_t *calls)
{
    struct pmu_branch branches[PMU_LBR_MOST_ENTRIES];
    size_t count = read_branches(sampling, branches);

    for (size_t i = 0; i < count; i++)
        calls[i] = branches[i].from;
    return count;
}

/* Returns the sample's depth. */
static size_t capture_chain(struct sampling *sampling, const struct interruption *at,
                            uint64_t *address)
{
    uint64_t rsp = at->frame->rsp, tag = sampling->running.tag;

    address[ADDRESS_INTERRUPTED] = at->frame->rip | tag;
    address[ADDRESS_TOP_OF_STACK] = 0;
    if (sampling->options.call_graph == CALL_GRAPH_LBR)
        return ADDRESS_CALLERS + read_calls(sampling, &address[ADDRESS_CALLERS]);
    if (is_on_stack(sampling, rsp, 8) && *(const uint64_t *)rsp)
        address[ADDRESS_TOP_OF_STACK] = *(const uint64_t *)rsp | tag;
    return ADDRESS_CALLERS + follow_frames(sampling, at->rbp, &address[ADDRESS_CALLERS]);
}

/* Where `value` lies among the objects, or 0 if it is no address of the workload's code. */
static uint64_t as_code(const struct sampling *sampling, uint64_t value)
{
    const struct workload *workload = sampling->workload;

    if (value < LOWEST_CODE || (workload->user_mode && value >= LOWER_HALF_END))
        return 0;
    value = workload_locate(workload, value | sampling->running.tag);
    return object_at(workload->object, value) ? value : 0;
}

static bool holds_code(const struct sampling *sampling, uint64_t place)
{
    return is_on_stack(sampling, place, 8) && as_code(sampling, *(const uint64_t *)place);
}

/* A frame pointer lies just below a return address, and the frame's address, which a function that
 * realigns the stack keeps, just above one. */
static bool points_at_frame(const struct sampling *sampling, uint64_t pointer)
{
    return holds_code(sampling, pointer + 8) || holds_code(sampling, pointer - 8);
}

/* In a signal's frame RSP is followed by RIP, RFLAGS and CS. */
static bool is_stack_pointer_of_signal(const struct sampling *sampling, uint64_t place)
{
    return is_on_stack(sampling, place, 32) &&
           *(const uint16_t *)(place + 24) == SELECTOR_USER_CODE;
}

/* Return addresses and saved frame pointers are all that an unwinder reads of a stack, so no other
 * word is kept. A page that is missing may lie within a large frame. */
static size_t capture_words(const struct sampling *sampling, uint64_t rsp, struct stack_word *words)
{
    uint64_t size = sampling->options.stack_size;
    size_t count = 0;

    for (uint64_t offset = 0; offset < size && count < MAX_STACK_WORDS; offset += 8) {
        uint64_t place = rsp + offset;

        if ((!offset || place % PAGE_SIZE == 0) && !is_on_stack(sampling, place, 8)) {
            offset += PAGE_SIZE - place % PAGE_SIZE - 8;
            continue;
        }
        uint64_t value = *(const uint64_t *)place, code;

        if (value > place && value - rsp < size &&
            (points_at_frame(sampling, value) || is_stack_pointer_of_signal(sampling, place)))
            words[count++] = (struct stack_word){value - rsp, offset, .is_code = false};
        else if ((code = as_code(sampling, value)))
            words[count++] = (struct stack_word){code, offset, .is_code = true};
    }
    return count;
}

static void capture_details(struct sampling *sampling, const struct interruption *at,
                            struct sample_details *details)
{
    const struct sample_options *options = &sampling->options;
    uint64_t rsp = at->frame->rsp;

    details->interrupted = at->frame->rip | sampling->running.tag;
    if (options->branch_kinds)
        details->branch_count = details->branch_room = read_branches(sampling, details->branches);
    if (options->call_graph != CALL_GRAPH_DWARF || rsp % 8)
        return;
    if (at->rbp - rsp < options->stack_size && points_at_frame(sampling, at->rbp))
        details->frame_offset = (int64_t)(at->rbp - rsp);
    details->word_count = capture_words(sampling, rsp, sample_words(details));
}

void capture_sample(struct sampling *sampling, const struct pmu_precise_sample *taken,
                    const struct interruption *at)
{
    const struct sample_options *options = &sampling->options;
    struct sample *sample = sampling->next;

    sample->tsc = taken->tsc;
    sample->depth = 1;
    sample->address[ADDRESS_SAMPLED] = taken->ip | sampling->running.tag;
    if (at && samples_have_chains(options))
        sample->depth = capture_chain(sampling, at, sample->address);
    if (samples_have_details(options)) {
        struct sample_details *details = sample_details(sample, options);

        *details = (struct sample_details){
            .data_address = taken->data_address,
            .data_source = taken->data_source,
            .latency = taken->latency,
            .interrupted = sample->address[ADDRESS_SAMPLED],
            .frame_offset = -1,
        };
        if (at)
            capture_details(sampling, at, details);
    }
    sampling->next = sample_after(sample, options);
}
