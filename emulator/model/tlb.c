/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One TLB for data and code, with pages of 4 KiB and 2 MiB. Larger ones take several entries. */
#include "qemu/osdep.h"

#include "exec/exec-all.h"

#include "helpers.h"
#include "pmu.h"

#define LARGE_PAGE_BITS 21
#define LEVEL_BITS      9

/* 0 if it cannot be read. */
static uint64_t read_entry(CPUX86State *env, uint64_t physical)
{
    int space = env->hflags2 & HF2_NPT_MASK ? MMU_NESTED_IDX : MMU_PHYS_IDX;
    void *host = NULL;

    probe_access_flags(env, physical, 0, MMU_DATA_LOAD, space, true, &host, 0);
    return host ? ldq_le_p(host) : 0;
}

/* By the tables of long mode. Under nested paging, only the guest's own are looked at. */
static bool is_in_large_page(CPUX86State *env, uint64_t address)
{
    unsigned levels = env->cr[4] & CR4_LA57_MASK ? 5 : 4;
    uint64_t entry = env->cr[3];

    for (unsigned level = levels - 1; level > 0 && (env->hflags & HF_LMA_MASK); level--) {
        uint64_t index = extract64(address, SMALL_PAGE_BITS + level * LEVEL_BITS, LEVEL_BITS);

        entry = read_entry(env, (entry & PG_ADDRESS_MASK) + index * sizeof(entry));
        if (entry & PG_PSE_MASK) {
            return true;
        }
    }
    return false;
}

bool tlb_translate(Pmu *pmu, uint64_t address)
{
    uint64_t small = lru_tag(address, SMALL_PAGE_BITS), large = lru_tag(address, LARGE_PAGE_BITS);
    uint64_t *small_set = pmu->caches.tlb[(address >> SMALL_PAGE_BITS) % TLB_SETS];
    uint64_t *large_set = pmu->caches.tlb[(address >> LARGE_PAGE_BITS) % TLB_SETS];

    if (large_set[0] == large || lru_find(small_set, TLB_WAYS, small) ||
        lru_find(large_set, TLB_WAYS, large)) {
        return true;
    }
    if (is_in_large_page(&pmu_cpu(pmu)->env, address)) {
        lru_touch(large_set, TLB_WAYS, large);
    } else {
        lru_touch(small_set, TLB_WAYS, small);
    }
    return false;
}

void helper_pmu_flush_tlb(CPUX86State *env)
{
    Pmu *pmu = pmu_of(env);

    memset(pmu->caches.tlb, 0, sizeof(pmu->caches.tlb));
    caches_forget_history(pmu);
}
