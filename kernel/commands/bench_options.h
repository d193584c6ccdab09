#ifndef KERNEL_COMMANDS_BENCH_OPTIONS_H
#define KERNEL_COMMANDS_BENCH_OPTIONS_H

#include "kernel/bench/options.h"
#include "kernel/request/options.h"

extern const struct usage bench_usage;

/* argv[0] is the command. `options` starts out zeroed. */
bool bench_options_parse(int argc, char **argv, struct bench_options *options,
                         struct problem *problem);

#endif
