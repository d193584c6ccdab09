/* How a parser tells its caller what was wrong with the input, in words for the user. */
#ifndef LIB_PROBLEM_H
#define LIB_PROBLEM_H

#include "lib/base.h"

struct problem {
    char text[320];
};

/* Returns false, so that a parser can `return problem_set(...)`. */
bool problem_set(struct problem *problem, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* Finds the known word nearest to a mistyped one: start with `{.word = typed}`, offer each. */
struct suggestion {
    const char *word;
    const char *best; /* NULL while nothing offered is near enough */
    unsigned distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* "unknown KIND 'WORD': did you mean 'BEST'?", or `advice` after the colon when nothing is near. */
bool problem_unknown(struct problem *problem, const char *kind, const struct suggestion *suggestion,
                     const char *advice);

#endif
