/* How a parser tells its caller what was wrong with the input, in words for the user. */
#ifndef LIB_PROBLEM_H
#define LIB_PROBLEM_H

#include "lib/base.h"

struct problem {
    char text[320];
};

/* Returns false, so that a parser can `return problem_set(...)`. */
bool problem_set(struct problem *problem, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* Names for a message: as many as fit, each whole, and then how many more. Starts out zeroed. */
struct name_list {
    char text[200];
    size_t count, left_out;
};

/* `quote` goes on both sides of the name. */
void name_list_add(struct name_list *list, const char *quote, const char *name);

/* Call it once, after the last name. */
const char *name_list_text(struct name_list *list);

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
