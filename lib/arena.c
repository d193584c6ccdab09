#include "lib/arena.h"

#include "lib/libc.h"

void *arena_take(struct arena *arena, size_t size)
{
    char *start = (char *)align_up((uint64_t)arena->next, _Alignof(uint128_t));

    if (start > arena->end || size > (size_t)(arena->end - start))
        return NULL;
    arena->next = start + size;
    return memset(start, 0, size);
}

const char *arena_copy_text(struct arena *arena, const char *text)
{
    char *copy = text ? arena_take(arena, strlen(text) + 1) : NULL;

    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}
