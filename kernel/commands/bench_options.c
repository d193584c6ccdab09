#include "kernel/commands/bench_options.h"

#include "arch/cpu.h"
#include "kernel/request/limits.h"

#define OPTIONS struct bench_options
#include "kernel/commands/bench.def"

bool bench_options_parse(int argc, char **argv, struct bench_options *options,
                         struct problem *problem)
{
    options->unroll_count = 1000;
    options->measurements = 10;
    options->warm_ups = 5;
    int first = options_parse(&bench_usage, argc, argv, options, problem);

    if (first < 0)
        return false;
    if (first < argc)
        return problem_set(problem,
                           "'%.60s' is no option: put the whole snippet in quotes after -asm",
                           argv[first]);
    if (options->debug)
        return problem_set(problem, "there is no debugger for -debug: end the snippet with int3 to "
                                    "see its registers");
    for (unsigned part = 0; part < BENCH_PARTS; part++)
        if (options->code_files[part])
            return true;
    return problem_set(problem, "there is no snippet: give -asm 'ADD RAX, RBX' or -code FILE");
}
