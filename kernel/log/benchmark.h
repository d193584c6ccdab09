/* What the results that come next are of: a name, and under a sweep its parameters. */
#ifndef KERNEL_LOG_BENCHMARK_H
#define KERNEL_LOG_BENCHMARK_H

#include "lib/base.h"

#define LONGEST_BENCHMARK_NAME  300
#define MAX_PARAMETERS          8
#define LONGEST_PARAMETER_NAME  32
#define LONGEST_PARAMETER_VALUE 200

struct parameters {
    size_t count;
    struct parameter {
        char name[LONGEST_PARAMETER_NAME + 1], value[LONGEST_PARAMETER_VALUE + 1];
    } list[MAX_PARAMETERS];
};

struct benchmark {
    char name[LONGEST_BENCHMARK_NAME + 1]; /* empty while there is none */
    struct parameters parameters;
    bool is_one_of_several; /* in its command, whose errors must then say which */
};

/* It is cleared at the end of each command. */
extern struct benchmark benchmark;

/* Joins `first` and the other words. A name that is too long ends in a checksum, so that different
 * ones stay different. */
void benchmark_set_name(const char *first, int count, char *const *others);

/* Such as "'chase 4096' with size=4096". */
const char *benchmark_describe(char *text, size_t size);

/* Adds the fields `benchmark` and `parameters` to a record, where there are such. */
void json_benchmark(void);

#endif
