/* A text as the value of --call-graph and of --branch-filter. */
#include <stdlib.h>
#include <string.h>

#include "kernel/commands/record_options.h"
#include "kernel/request/limits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct sample_options options = {0};
    struct problem problem;

    if (record_read_call_graph(text, &options, &problem) &&
        (!options.call_graph || options.stack_size - 1 >= MAX_SAMPLED_STACK ||
         options.stack_size % 8))
        abort();
    if (record_read_branch_filter(text, &options, &problem) &&
        (options.branch_kinds & ~PMU_BRANCH_ANY || options.branch_rings & ~PMU_RING_ALL))
        abort();
    free(text);
    return 0;
}
