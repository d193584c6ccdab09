/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Three levels of data cache, private to each CPU and indexed by virtual address.
 * sharing.c keeps those of several CPUs coherent.
 *
 * Every level sees every access and replaces its least recently used line. Its contents after a
 * run then depend on that run alone, so one warm-up makes all later runs alike.
 */
#include "qemu/osdep.h"

#include "helpers.h"
#include "lru.h"
#include "pmu.h"

#define LINE_BITS 6

#define L1_SETS  64 /* 32 KiB */
#define L1_WAYS  8
#define L2_SETS  1024 /* 512 KiB */
#define L2_WAYS  8
#define LLC_SETS 8192 /* 8 MiB */
#define LLC_WAYS 16

typedef struct Caches {
    uint64_t l1[L1_SETS][L1_WAYS];
    uint64_t l2[L2_SETS][L2_WAYS];
    uint64_t llc[LLC_SETS][LLC_WAYS];
} Caches;

typedef enum Level {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_LLC,
    LEVEL_MEMORY,
    LEVEL_WALK,
    LEVEL_COUNT
} Level;

/* A store waits in a buffer, which hides most of its miss. */
static const unsigned load_stall[LEVEL_COUNT] = {0, CYCLES(10), CYCLES(40), CYCLES(200),
                                                 CYCLES(20)};
static const unsigned store_stall[LEVEL_COUNT] = {0, CYCLES(2), CYCLES(10), CYCLES(50), CYCLES(20)};

static Level find_line(Caches *caches, uint64_t line)
{
    /* The outer levels split L1's sets further, so the newest line here is the newest there. */
    if (caches->l1[line % L1_SETS][0] == line) {
        return LEVEL_L1;
    }
    bool in_l1 = lru_touch(caches->l1[line % L1_SETS], L1_WAYS, line);
    bool in_l2 = lru_touch(caches->l2[line % L2_SETS], L2_WAYS, line);
    bool in_llc = lru_touch(caches->llc[line % LLC_SETS], LLC_WAYS, line);

    if (in_l1) {
        return LEVEL_L1;
    }
    if (in_l2) {
        return LEVEL_L2;
    }
    return in_llc ? LEVEL_LLC : LEVEL_MEMORY;
}

static void access_memory(Pmu *pmu, uint64_t address, Signal first, const unsigned *stall)
{
    if (pmu->nmi_log.phase == NMI_HANDLING) {
        nmi_log_memory_access(pmu, address);
    }
    if (!pmu->observed) {
        return;
    }
    uint64_t line = lru_tag(address, LINE_BITS);
    Level level = find_line(pmu->caches, line);

    /* A line from another CPU comes by way of the last level. */
    if (sharing_loses_line(pmu, line, first == SIGNAL_STORE_L1)) {
        level = MAX(level, LEVEL_LLC);
    }
    pmu->pending[first + level]++;
    pmu->stalled += stall[level];
    if (!tlb_translate(pmu, address)) {
        pmu->pending[first + LEVEL_WALK]++;
        pmu->stalled += stall[LEVEL_WALK];
    }
}

void helper_pmu_load(CPUX86State *env, uint64_t address)
{
    access_memory(pmu_of(env), address, SIGNAL_LOAD_L1, load_stall);
}

void helper_pmu_store(CPUX86State *env, uint64_t address)
{
    access_memory(pmu_of(env), address, SIGNAL_STORE_L1, store_stall);
}

/* Flushes act even while nothing counts, since software flushes first and measures afterwards. */
void helper_pmu_flush_line(CPUX86State *env, uint64_t address)
{
    Caches *caches = pmu_of(env)->caches;
    uint64_t line = lru_tag(address, LINE_BITS);

    lru_evict(caches->l1[line % L1_SETS], L1_WAYS, line);
    lru_evict(caches->l2[line % L2_SETS], L2_WAYS, line);
    lru_evict(caches->llc[line % LLC_SETS], LLC_WAYS, line);
}

void helper_pmu_flush_all(CPUX86State *env)
{
    caches_reset(pmu_of(env));
    sharing_forget_lines();
}

void caches_reset(Pmu *pmu)
{
    g_free(pmu->caches);
    pmu->caches = g_new0(Caches, 1);
}

#define CACHE_INFO(cache_type, cache_level, set_count, ways)                                       \
    {                                                                                              \
        .type = (cache_type), .level = (cache_level), .size = (set_count) * (ways) << LINE_BITS,   \
        .line_size = 1 << LINE_BITS, .associativity = (ways), .sets = (set_count),                 \
        .partitions = 1, .lines_per_tag = 1, .self_init = true,                                    \
        .share_level = CPU_TOPOLOGY_LEVEL_CORE,                                                    \
    }

void caches_describe(CPUX86State *env)
{
    static CPUCacheInfo l1d = CACHE_INFO(DATA_CACHE, 1, L1_SETS, L1_WAYS);
    static CPUCacheInfo l1i = CACHE_INFO(INSTRUCTION_CACHE, 1, L1_SETS, L1_WAYS);
    static CPUCacheInfo l2 = CACHE_INFO(UNIFIED_CACHE, 2, L2_SETS, L2_WAYS);
    static CPUCacheInfo llc = CACHE_INFO(UNIFIED_CACHE, 3, LLC_SETS, LLC_WAYS);
    CPUCaches caches = {.l1d_cache = &l1d, .l1i_cache = &l1i, .l2_cache = &l2, .l3_cache = &llc};

    env->cache_info_cpuid2 = caches;
    env->cache_info_cpuid4 = caches;
    env->cache_info_amd = caches;
}
