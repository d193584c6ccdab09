/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One set of a cache, which lists its tags from the most to the least recently used. */
#ifndef PMU_LRU_H
#define PMU_LRU_H

/* Never 0, which marks an empty way. */
static inline uint64_t lru_tag(uint64_t address, unsigned bits)
{
    return address >> bits | BIT_ULL(63);
}

/* Moves or adds the tag to the front. True if it was there. */
static inline bool lru_touch(uint64_t *set, unsigned ways, uint64_t tag)
{
    uint64_t carried = tag;

    for (unsigned way = 0; way < ways; way++) {
        uint64_t displaced = set[way];

        set[way] = carried;
        if (displaced == tag) {
            return true;
        }
        carried = displaced;
    }
    return false;
}

/* The same, but it adds nothing. */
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
        if (set[way] == tag) {
            memmove(set + way, set + way + 1, (ways - way - 1) * sizeof(*set));
            set[ways - 1] = 0;
            return;
        }
    }
}

#endif
