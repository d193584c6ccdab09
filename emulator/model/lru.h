/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One set of a cache, which lists its tags from the most to the least recently used. */
#ifndef PMU_LRU_H
#define PMU_LRU_H

#include "qemu/bitops.h"

/* A tag is the last address of its line or page. It lacks this bit if it has been aged and not used
 * since, or if the way is empty. */
#define LRU_FRESH 1

static inline uint64_t lru_tag(uint64_t address, unsigned bits)
{
    return address | MAKE_64BIT_MASK(0, bits);
}

/* Moves or adds the tag to the front. Returns what went for it: itself, aged or not, or another. */
static inline uint64_t lru_replace(uint64_t *set, unsigned ways, uint64_t tag)
{
    uint64_t carried = tag;

#pragma GCC unroll 16
    for (unsigned way = 0; way < ways; way++) {
        uint64_t displaced = set[way];

        set[way] = carried;
        carried = displaced;
        if ((displaced | LRU_FRESH) == tag) {
            break;
        }
    }
    return carried;
}

/* True if it was there. */
static inline bool lru_touch(uint64_t *set, unsigned ways, uint64_t tag)
{
    return lru_replace(set, ways, tag) == tag;
}

static inline void lru_age(uint64_t *set, unsigned ways)
{
    for (unsigned way = 0; way < ways; way++) {
        set[way] &= ~LRU_FRESH;
    }
}

/* As lru_touch(), but it adds nothing. */
static inline bool lru_find(uint64_t *set, unsigned ways, uint64_t tag)
{
    for (unsigned way = 0; way < ways; way++) {
        if (set[way] == tag) {
            return lru_touch(set, ways, tag);
        }
    }
    return false;
}

static inline void lru_evict(uint64_t *set, unsigned ways, uint64_t tag)
{
    for (unsigned way = 0; way < ways; way++) {
        if ((set[way] | LRU_FRESH) == tag) {
            memmove(set + way, set + way + 1, (ways - way - 1) * sizeof(*set));
            set[ways - 1] = 0;
            return;
        }
    }
}

#endif
