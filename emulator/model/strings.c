/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * REP MOVS and REP STOS a page at a time. QEMU's own loop takes an element at a time, and is left
 * the last one and whatever is not plain memory.
 */
#include "qemu/osdep.h"

#include "exec/exec-all.h"

#include "helpers.h"
#include "pmu.h"

#define FEWEST_ELEMENTS 16

static uint64_t rest_of_page(uint64_t address)
{
    return TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE;
}

/* NULL for a page that faults, is watched, or is a device's. */
static uint8_t *plain_memory(CPUX86State *env, uint64_t address, unsigned size,
                             MMUAccessType access, uintptr_t return_address)
{
    void *host = NULL;
    int flags = probe_access_flags(env, address, size, access, cpu_mmu_index(env_cpu(env), false),
                                   true, &host, return_address);

    return flags ? NULL : host;
}

static void fill(uint8_t *to, uint64_t element, unsigned element_size, unsigned size)
{
    stn_le_p(to, element_size, element);
    for (unsigned done = element_size; done < size; done *= 2) {
        memcpy(to + done, to, MIN(done, size - done));
    }
}

void helper_pmu_bulk_string(CPUX86State *env, uint32_t element_size, uint32_t is_move)
{
    target_ulong *count = &env->regs[R_ECX], *from = &env->regs[R_ESI], *to = &env->regs[R_EDI];

    while (*count > FEWEST_ELEMENTS && env->df > 0) {
        uint64_t room = MIN(rest_of_page(*to), is_move ? rest_of_page(*from) : TARGET_PAGE_SIZE);
        unsigned size = MIN(room / element_size, *count - 1) * element_size;
        const uint8_t *source =
            size && is_move ? plain_memory(env, *from, size, MMU_DATA_LOAD, GETPC()) : NULL;
        uint8_t *target = size && (source || !is_move)
                              ? plain_memory(env, *to, size, MMU_DATA_STORE, GETPC())
                              : NULL;

        /* A copy onto its own later bytes repeats the earlier ones. */
        if (!target || (is_move && target > source && target < source + size)) {
            return;
        }
        if (is_move) {
            memmove(target, source, size);
            trace_string(pmu_of(env), *from, size, false);
            *from += size;
        } else {
            fill(target, env->regs[R_EAX], element_size, size);
        }
        trace_string(pmu_of(env), *to, size, true);
        *to += size;
        *count -= size / element_size;
    }
}
