/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The caches and the TLB: private to each CPU, and indexed by virtual address. sharing.c keeps
 * those of several CPUs coherent.
 *
 * Each replaces its least recently used entry. A level sees what misses the one before, and also a
 * measurement's first use of each line, even if that hits. Its contents after a run then depend on
 * that run alone, so one warm-up makes all later runs alike.
 */
#ifndef PMU_CACHES_H
#define PMU_CACHES_H

#include "lru.h"
#include "segment.h"

#define L1_SETS  64 /* 32 KiB, for data and for instructions */
#define L1_WAYS  8
#define L2_SETS  1024 /* 512 KiB */
#define L2_WAYS  8
#define LLC_SETS 8192 /* 8 MiB */
#define LLC_WAYS 16
#define TLB_SETS 128
#define TLB_WAYS 8

#define SMALL_PAGE_BITS 12
#define STREAM_LINES    256

#define CACHE_SET(sets, address) ((sets)[((address) >> LINE_BITS) % ARRAY_SIZE(sets)])

typedef struct Caches {
    uint64_t l1[L1_SETS][L1_WAYS];
    uint64_t l1_code[L1_SETS][L1_WAYS];
    uint64_t tlb[TLB_SETS][TLB_WAYS];
    uint64_t l2[L2_SETS][L2_WAYS];
    uint64_t (*llc)[LLC_WAYS];
    uint64_t streams[STREAM_LINES]; /* lines that missed L2 lately */

    /* Each caches_forget_history() that follows a use begins an age. L2's sets catch up when used.
     */
    uint32_t age, l2_ages[L2_SETS];
    bool is_used;
} Caches;

/* In the order of each kind of access's signals. */
typedef enum Level {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_LLC,
    LEVEL_MEMORY,
    LEVEL_WALK,
} Level;

typedef struct Found {
    uint8_t level;
    bool was_prefetched; /* from that level into L2 */
    bool was_taken;      /* from another CPU */
    bool walked;
} Found;

/* Touches a line in L1, and returns the tag that it replaced. */
static inline uint64_t l1_replace(uint64_t l1[L1_SETS][L1_WAYS], uint64_t line)
{
    uint64_t *set = l1[(line >> LINE_BITS) % L1_SETS];

    return likely(set[0] == line) ? line : lru_replace(set, L1_WAYS, line);
}

#endif
