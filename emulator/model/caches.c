/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The caches, and a prefetcher that follows lines which miss L2 in rising or falling order. */
#include "qemu/osdep.h"

#include "helpers.h"
#include "pmu.h"

#define INTEL_NO_STREAMER   BIT_ULL(0)
#define AMD_NO_L2_STREAM    BIT_ULL(3)
#define CORE2_NO_PREFETCHER BIT_ULL(9)

static uint64_t *llc_set(Caches *caches, uint64_t line)
{
    return caches->llc[(line >> LINE_BITS) % LLC_SETS];
}

STEP Level find_beyond_l1(Caches *caches, uint64_t line)
{
    unsigned index = (line >> LINE_BITS) % L2_SETS;

    if (unlikely(caches->l2_ages[index] != caches->age)) {
        caches->l2_ages[index] = caches->age;
        lru_age(caches->l2[index], L2_WAYS);
    }
    uint64_t replaced = lru_replace(caches->l2[index], L2_WAYS, line);
    bool in_llc = replaced == line || lru_touch(llc_set(caches, line), LLC_WAYS, line);

    return (replaced | LRU_FRESH) == line ? LEVEL_L2 : in_llc ? LEVEL_LLC : LEVEL_MEMORY;
}

STEP Found find(Pmu *pmu, uint64_t line, uint64_t replaced, uint64_t *signals)
{
    Caches *caches = &pmu->caches;
    Level level = find_beyond_l1(caches, line);
    Found found = {(replaced | LRU_FRESH) == line ? LEVEL_L1 : level};

    if (caches->tlb[(line >> SMALL_PAGE_BITS) % TLB_SETS][0] != lru_tag(line, SMALL_PAGE_BITS) &&
        !tlb_translate(pmu, line)) {
        found.walked = true;
        signals[LEVEL_WALK]++;
    }
    caches->is_used = true;
    return found;
}

static bool prefetcher_is_on(Pmu *pmu)
{
    if (pmu->core->dialect == DIALECT_CORE2) {
        return !(pmu_cpu(pmu)->env.msr_ia32_misc_enable & CORE2_NO_PREFETCHER);
    }
    return !(pmu->settings[SETTING_PREFETCH] &
             (core_is_amd(pmu->core) ? AMD_NO_L2_STREAM : INTEL_NO_STREAMER));
}

/* Streams that are a power of two apart have different entries. */
static uint64_t *stream_entry(Caches *caches, uint64_t line)
{
    return &caches->streams[(line + ((line >> 6) * 0x9e3779b97f4a7c15ull >> 56)) % STREAM_LINES];
}

static bool missed_lately(Caches *caches, uint64_t line)
{
    return *stream_entry(caches, line) == line;
}

/* The prefetcher is taken to have fetched just the lines that are then used. */
static bool continues_stream(Caches *caches, uint64_t line)
{
    bool continues = (missed_lately(caches, line - 1) && missed_lately(caches, line - 2)) ||
                     (missed_lately(caches, line + 1) && missed_lately(caches, line + 2));

    *stream_entry(caches, line) = line;
    return continues;
}

void caches_forget_history(Pmu *pmu)
{
    Caches *caches = &pmu->caches;

    if (!caches->is_used) {
        return;
    }
    for (unsigned set = 0; set < L1_SETS; set++) {
        lru_age(caches->l1[set], L1_WAYS);
        lru_age(caches->l1_code[set], L1_WAYS);
    }
    memset(caches->streams, 0, sizeof(caches->streams));
    caches->age++;
    caches->is_used = false;
    pmu->fetched_line = 0;
}

Found caches_find_data(Pmu *pmu, uint64_t line, uint64_t replaced, bool is_store, bool is_tail)
{
    uint64_t *signals = &pmu->pending[is_store ? SIGNAL_STORE_L1 : SIGNAL_LOAD_L1];
    Found found = replaced == line ? (Found){LEVEL_L1} : find(pmu, line, replaced, signals);

    /* A line from another CPU comes by way of the last level. */
    if (pmu->has_company && sharing_loses_line(pmu, line >> LINE_BITS, is_store)) {
        found.level = MAX(found.level, LEVEL_LLC);
        found.was_taken = pmu->has_taken_line = true;
    } else if (found.level >= LEVEL_LLC && prefetcher_is_on(pmu) &&
               continues_stream(&pmu->caches, line >> LINE_BITS)) {
        found.was_prefetched = true;
        pmu->pending[found.level == LEVEL_LLC ? SIGNAL_PREFETCH_LLC : SIGNAL_PREFETCH_MEMORY]++;
    }
    if (found.level) {
        signals[LEVEL_L1] -= !is_tail;
        signals[found.was_prefetched ? LEVEL_L2 : found.level]++;
    }
    return found;
}

Found caches_find_code(Pmu *pmu, uint64_t line, uint64_t replaced)
{
    uint64_t *signals = &pmu->pending[SIGNAL_FETCH_L1];
    Found found = find(pmu, line, replaced, signals);

    signals[LEVEL_L1]--;
    signals[found.level]++;
    return found;
}

/* Flushes act even while nothing counts, since software flushes first and measures afterwards. */
void helper_pmu_flush_line(CPUX86State *env, uint64_t address)
{
    Caches *caches = &pmu_of(env)->caches;
    uint64_t line = lru_tag(address, LINE_BITS);

    lru_evict(CACHE_SET(caches->l1, line), L1_WAYS, line);
    lru_evict(CACHE_SET(caches->l1_code, line), L1_WAYS, line);
    lru_evict(CACHE_SET(caches->l2, line), L2_WAYS, line);
    lru_evict(llc_set(caches, line), LLC_WAYS, line);
}

void helper_pmu_flush_all(CPUX86State *env)
{
    caches_reset(pmu_of(env));
    sharing_forget_lines();
}

void caches_reset(Pmu *pmu)
{
    g_free(pmu->caches.llc);
    pmu->caches = (Caches){.llc = g_malloc0(LLC_SETS * sizeof(*pmu->caches.llc))};
    pmu->fetched_line = 0;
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
