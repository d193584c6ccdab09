/* What the workload's code tells about a sample: its true callers, and the kinds of its branches.
 */
#ifndef KERNEL_SAMPLE_CODE_H
#define KERNEL_SAMPLE_CODE_H

#include "kernel/sample/sampling.h"

/* Turns a sample's addresses, in place, into the sampled one and its return addresses, as they lie
 * among the objects. Returns the first of those, and sets `*depth`. */
const uint64_t *code_resolve_chain(const struct sampling *sampling, struct sample *sample,
                                   size_t *depth);

/* Locates the branches likewise, and drops those of a kind that was not asked for. */
void code_resolve_branches(const struct sampling *sampling, struct sample_details *details);

#endif
