/*
 * What the words of a request stand for, where the bareperf command could not rewrite them: in a
 * sweep, in `compare`, and where two have one base name. Its file bareperf.aliases has three
 * strings for each, with a NUL after every one.
 */
#ifndef KERNEL_REQUEST_ALIASES_H
#define KERNEL_REQUEST_ALIASES_H

#include "lib/base.h"

struct alias {
    const char *word;
    const char *target; /* one of the image's files or, with a slash, a program of the host's */
    const char *title;  /* what results call it */
};

bool alias_find(const char *word, struct alias *alias);

/* The same in the `size` bytes of such a file. */
bool alias_find_in(const char *table, size_t size, const char *word, struct alias *alias);

#endif
