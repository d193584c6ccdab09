/* Options in perf's style: -ab, -e VALUE, -eVALUE, --name VALUE, --name=VALUE, and `--`. */
#ifndef KERNEL_REQUEST_OPTIONS_H
#define KERNEL_REQUEST_OPTIONS_H

#include "lib/problem.h"

/* A table of these ends with a zeroed one. */
struct option {
    const char *name; /* without the dashes */
    int id;           /* the short option's letter, or OPTION_LONG_ONLY and above */
    bool takes_value;
};

#define OPTION_LONG_ONLY 256

/* `value` is NULL for an option that takes none. */
typedef bool option_handler(void *context, const struct option *option, const char *value,
                            struct problem *problem);

/* argv[0] is the command. Returns the index of the first word that is no option, or -1. */
int options_parse(int argc, char **argv, const struct option *table, option_handler *handle,
                  void *context, struct problem *problem);

/* For handlers: `value` as a count from `least` to `most`. */
bool option_count(const struct option *option, const char *value, uint64_t least, uint64_t most,
                  uint64_t *count, struct problem *problem);

#endif
