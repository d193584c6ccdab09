/* The options of `bench`: what is accepted lies within the limits. */
#include <stdlib.h>

#include "kernel/request/limits.h"
#include "tests/unit/bench/parsing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = strndup((const char *)data, size);
    struct bench_options options;
    struct problem problem;

    if (parse_line(line, &options, &problem) &&
        (options.unroll_count - 1 >= BENCH_MAX_UNROLL_COUNT ||
         options.measurements - 1 >= MAX_REPEATS || options.loop_count > BENCH_MAX_LOOP_COUNT ||
         options.alignment_offset > BENCH_MAX_ALIGNMENT_OFFSET))
        abort();
    free(line);
    return 0;
}
