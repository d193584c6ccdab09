/* A block of memory that is dealt out from its start, and never given back in parts. */
#ifndef LIB_ARENA_H
#define LIB_ARENA_H

#include "lib/base.h"

struct arena {
    char *next, *end;
};

/* Zeroed, and aligned for any type. These two return NULL if there is no room. */
void *arena_take(struct arena *arena, size_t size);

/* NULL also stays NULL. */
const char *arena_copy_text(struct arena *arena, const char *text);

#endif
