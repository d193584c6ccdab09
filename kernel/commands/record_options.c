#include "kernel/commands/record_options.h"

#include "kernel/request/limits.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define DEFAULT_STACK_SIZE (32 * KIB)

bool record_read_call_graph(const char *value, struct sample_options *options,
                            struct problem *problem)
{
    const char *size = after_prefix(value, "dwarf,");

    options->stack_size = DEFAULT_STACK_SIZE;
    if (same_name(value, "fp"))
        options->call_graph = CALL_GRAPH_FP;
    else if (same_name(value, "lbr"))
        options->call_graph = CALL_GRAPH_LBR;
    else if (size || same_name(value, "dwarf"))
        options->call_graph = CALL_GRAPH_DWARF;
    else
        return problem_set(problem, "--call-graph takes fp, dwarf or lbr, not '%.60s'", value);
    if (size && (!parse_size(size, &options->stack_size) || !options->stack_size ||
                 options->stack_size > MAX_SAMPLED_STACK))
        return problem_set(problem, "--call-graph dwarf takes a size from 1 to 1M, not '%.60s'",
                           size);
    options->stack_size = align_up(options->stack_size, 8);
    return true;
}

/* The last four change nothing here. */
static const struct {
    const char *name;
    unsigned kinds, rings;
} filters[] = {
    {"any", .kinds = PMU_BRANCH_ANY},
    {"any_call", .kinds = PMU_BRANCH_CALL | PMU_BRANCH_INDIRECT_CALL},
    {"any_ret", .kinds = PMU_BRANCH_RETURN},
    {"call", .kinds = PMU_BRANCH_CALL},
    {"cond", .kinds = PMU_BRANCH_CONDITIONAL},
    {"ind_call", .kinds = PMU_BRANCH_INDIRECT_CALL},
    {"ind_jmp", .kinds = PMU_BRANCH_INDIRECT_JUMP},
    {"u", .rings = PMU_RING_USER},
    {"k", .rings = PMU_RING_KERNEL},
    {.name = "hv"},
    {.name = "no_cycles"},
    {.name = "no_flags"},
    {.name = "save_type"},
};

static bool add_filter(const char *word, struct sample_options *options, struct problem *problem)
{
    struct suggestion suggestion = {.word = word};

    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (same_name(word, filters[i].name)) {
            options->branch_kinds |= filters[i].kinds;
            options->branch_rings |= filters[i].rings;
            return true;
        }
        suggestion_offer(&suggestion, filters[i].name);
    }
    return problem_unknown(problem, "branch filter", &suggestion,
                           "there are any, any_call, any_ret, call, cond, ind_call, ind_jmp, "
                           "u and k");
}

bool record_read_branch_filter(const char *value, struct sample_options *options,
                               struct problem *problem)
{
    for (;; value++) {
        const char *comma = strchr(value, ',');
        size_t length = comma ? (size_t)(comma - value) : strlen(value);
        char word[64];

        format(word, sizeof(word), "%.*s", (int)min_u64(length, sizeof(word)), value);
        if (!add_filter(word, options, problem))
            return false;
        if (!comma)
            return true;
        value = comma;
    }
}
