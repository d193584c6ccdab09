#include "kernel/sample/code.h"

#include "kernel/probe/instruction.h"

/* False if the image does not have the code, or it is a system call or the like. */
static bool decode_at(const struct object *objects, uint64_t address,
                      struct instruction *instruction)
{
    const struct object *object = object_at(objects, address);
    uint64_t offset = object ? address - object->start : 0;

    return object && offset < object->code_size &&
           instruction_decode(instruction, object->code + offset, object->code_size - offset);
}

static const struct symbol *function_at(const struct object *objects, uint64_t address)
{
    return symbol_at(object_at(objects, address), address);
}

/* At its first instruction and at its RET, a function has no frame, and RBP is still its caller's.
 */
static bool returns_to_top_of_stack(const struct object *objects, uint64_t address)
{
    const struct symbol *function = function_at(objects, address);
    struct instruction instruction;

    return function && (address == function->start || (decode_at(objects, address, &instruction) &&
                                                       instruction.flow == FLOW_RETURN));
}

static uint64_t return_address_of(const struct object *objects, uint64_t call)
{
    struct instruction instruction;

    return call + (decode_at(objects, call, &instruction) ? instruction.length : 1);
}

/*
 * `chain` starts where the interrupt came, which is a little after a precise sample's instruction.
 * Returns the place of that instruction: the second after a call, the first within a function or
 * after a jump to another, and one before the first after a return.
 */
static uint64_t *place_in_chain(const struct object *objects, uint64_t sampled, uint64_t *chain,
                                const uint64_t *end)
{
    const struct symbol *function = function_at(objects, sampled);
    const struct symbol *interrupted = function_at(objects, chain[0]);

    if (function == interrupted)
        return chain;
    if (chain + 1 < end && function == function_at(objects, chain[1] - 1))
        return chain + 1;
    return interrupted && chain[0] == interrupted->start ? chain : chain - 1;
}

const uint64_t *code_resolve_chain(const struct sampling *sampling, struct sample *sample,
                                   size_t *depth)
{
    const struct object *objects = sampling->workload->object;
    uint64_t *address = sample->address, *end = address + sample_depth(sample, &sampling->options);

    for (uint64_t *each = address; each < end; each++)
        *each = *each ? workload_locate(sampling->workload, *each) : 0;
    *depth = 1;
    if (end == address + 1)
        return address;
    if (sampling->options.call_graph == CALL_GRAPH_LBR)
        for (uint64_t *call = &address[ADDRESS_CALLERS]; call < end; call++)
            *call = return_address_of(objects, *call);

    uint64_t *chain = &address[ADDRESS_INTERRUPTED];

    if (!address[ADDRESS_TOP_OF_STACK] || !returns_to_top_of_stack(objects, *chain)) {
        address[ADDRESS_TOP_OF_STACK] = *chain;
        chain++;
    }
    chain = place_in_chain(objects, address[ADDRESS_SAMPLED], chain, end);
    *chain = address[ADDRESS_SAMPLED];
    *depth = end - chain;
    return chain;
}

/* Any kind, where the image does not have the code. It also moves `from` past a comparison that has
 * fused with its branch, which AMD records as one. */
static unsigned kind_of(const struct object *objects, struct pmu_branch *branch)
{
    static const uint8_t kinds[] = {
        [FLOW_ONWARD] = PMU_BRANCH_FAR, /* an interrupt or an exception */
        [FLOW_JUMP] = PMU_BRANCH_JUMP,
        [FLOW_CONDITIONAL] = PMU_BRANCH_CONDITIONAL,
        [FLOW_CALL] = PMU_BRANCH_CALL,
        [FLOW_INDIRECT_JUMP] = PMU_BRANCH_INDIRECT_JUMP,
        [FLOW_INDIRECT_CALL] = PMU_BRANCH_INDIRECT_CALL,
        [FLOW_RETURN] = PMU_BRANCH_RETURN,
    };
    struct instruction first, second;

    if (!decode_at(objects, branch->from, &first))
        return PMU_BRANCH_ANY;
    uint64_t next = branch->from + first.length;

    if (first.flow != FLOW_ONWARD || !decode_at(objects, next, &second) ||
        second.flow != FLOW_CONDITIONAL || next + second.length + second.displacement != branch->to)
        return kinds[first.flow];
    branch->from = next;
    return PMU_BRANCH_CONDITIONAL;
}

void code_resolve_branches(const struct sampling *sampling, struct sample_details *details)
{
    const struct workload *workload = sampling->workload;
    size_t count = 0;

    for (size_t i = 0; i < details->branch_count; i++) {
        struct pmu_branch branch = details->branches[i];

        branch.from = workload_locate(workload, branch.from);
        branch.to = workload_locate(workload, branch.to);
        if (kind_of(workload->object, &branch) & sampling->options.branch_kinds)
            details->branches[count++] = branch;
    }
    details->branch_count = count;
}
