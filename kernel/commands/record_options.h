/* The values of `record`'s options that have a syntax of their own, which is perf's. */
#ifndef KERNEL_COMMANDS_RECORD_OPTIONS_H
#define KERNEL_COMMANDS_RECORD_OPTIONS_H

#include "kernel/sample/sample.h"
#include "lib/problem.h"

/* fp, lbr, dwarf or dwarf,SIZE. */
bool record_read_call_graph(const char *value, struct sample_options *options,
                            struct problem *problem);

/* Words such as any_call and u, with commas between them. It adds to what `options` has. */
bool record_read_branch_filter(const char *value, struct sample_options *options,
                               struct problem *problem);

#endif
