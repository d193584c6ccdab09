/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes what a traced block did to those parts of the core that the running counters need. */
#include "qemu/osdep.h"

#include "helpers.h"
#include "pmu.h"

static void miss_code(Pmu *pmu, uint64_t line, uint64_t replaced)
{
    Found found = caches_find_code(pmu, line, replaced);

    if ((found.level || found.walked) && pmu->detail & DETAIL_PIPELINE) {
        pipeline_fetch(pmu, found.level, found.walked, line == pmu->fetched_line + BIT(LINE_BITS));
    }
}

STEP void fetch(Pmu *pmu, const Segment *segment, unsigned detail)
{
    uint64_t line = segment->first_line;

    if (line == pmu->fetched_line) {
        line += BIT(LINE_BITS);
    }
    for (; (int64_t)(segment->last_line - line) >= 0; line += BIT(LINE_BITS)) {
        uint64_t replaced = l1_replace(pmu->caches.l1_code, line);

        if (unlikely(replaced != line)) {
            miss_code(pmu, line, replaced);
        }
        if (detail & DETAIL_KINDS) {
            pmu->pending[SIGNAL_FETCH_L1]++;
        }
        pmu->fetched_line = line;
    }
}

STEP Ending predict(Pmu *pmu, const Segment *segment, Signal branch, uint64_t target)
{
    bool misses;

    if (branch <= SIGNAL_CONDITIONAL_TAKEN) {
        misses = predict_direction(&pmu->predictor, segment, branch != SIGNAL_NOT_TAKEN);
        pmu->pending[SIGNAL_CONDITIONAL_MISS] += misses;
    } else {
        misses = predict_target(&pmu->predictor, segment, target);
        pmu->pending[branch == SIGNAL_RETURN ? SIGNAL_RETURN_MISS : SIGNAL_INDIRECT_MISS] += misses;
    }
    return misses                       ? ENDING_MISPREDICTED
           : branch == SIGNAL_NOT_TAKEN ? ENDING_STRAIGHT
                                        : ENDING_TAKEN;
}

STEP void run(Pmu *pmu, const Segment *segment, Ending ending, unsigned detail)
{
    if (detail & DETAIL_KINDS) {
        pmu->pending[SIGNAL_LOAD_L1] += segment->load_count;
        pmu->pending[SIGNAL_STORE_L1] += segment->store_count;
    }
    if (detail & DETAIL_PIPELINE) {
        pipeline_run(pmu, segment, ending);
        return;
    }
    pmu->clock += segment->rough_slots;
    for (size_t i = 0, count = segment->access_count; detail & DETAIL_CACHES && i < count; i++) {
        caches_access(pmu, &segment->kinds, i, detail);
    }
}

STEP void trace(Pmu *pmu, const Segment *segment, Signal branch, uint64_t target, unsigned detail)
{
    Ending ending = ENDING_STRAIGHT;

    pmu->instructions += segment->instruction_count;
    for (unsigned i = 0; detail & DETAIL_NMI_LOG && i < segment->access_count; i++) {
        nmi_log_memory_access(pmu, pmu->addresses[i]);
    }
    if (branch != NO_BRANCH) {
        pmu->pending[SIGNAL_BRANCH]++;
        if (detail & DETAIL_KINDS) {
            pmu->pending[branch]++;
        }
        if (detail & DETAIL_PREDICTOR) {
            ending = predict(pmu, segment, branch, target);
        }
    }
    if (detail & DETAIL_CACHES) {
        fetch(pmu, segment, detail);
    }
    run(pmu, segment, ending, detail);
    if (detail & DETAIL_BRANCH_RECORDS && branch != NO_BRANCH) {
        lbr_note(pmu, segment, branch, target, ending);
    }
    if (detail & DETAIL_STEPS) {
        precise_note(pmu, segment, branch, ending);
    }
}

void helper_pmu_segment(CPUX86State *env, const void *segment, uint32_t branch, uint64_t target)
{
    Pmu *pmu = pmu_of(env);

    if (pmu->detail == DETAIL_MISSES) {
        trace(pmu, segment, branch, target, DETAIL_MISSES);
    } else if (pmu->detail == DETAIL_TIME) {
        trace(pmu, segment, branch, target, DETAIL_TIME);
    } else {
        trace(pmu, segment, branch, target, pmu->detail);
    }
}

void trace_before_fault(Pmu *pmu, uint64_t start, uint64_t end, unsigned accesses,
                        const AccessKinds *kinds)
{
    Segment part = {lru_tag(start, LINE_BITS), lru_tag(end, LINE_BITS), .access_count = accesses};

    if (accesses) {
        uint64_t heads = MAKE_64BIT_MASK(0, accesses) & ~kinds->tails;

        part.kinds = *kinds;
        part.load_count = ctpop64(heads & ~kinds->stores);
        part.store_count = ctpop64(heads & kinds->stores);
    }
    trace(pmu, &part, NO_BRANCH, 0, pmu->detail & ~DETAIL_PIPELINE);
}

/* Microcode moves a string a line at a time. */
static void trace_line(Pmu *pmu, uint64_t address, bool is_store)
{
    if (pmu->string_lines[is_store] != lru_tag(address, LINE_BITS)) {
        pmu->string_lines[is_store] = lru_tag(address, LINE_BITS);
        pmu->addresses[0] = address;
        run(pmu, segment_of_string_line(is_store), ENDING_STRAIGHT, pmu->detail);
    }
}

void trace_string(Pmu *pmu, uint64_t address, uint64_t size, bool is_store)
{
    for (uint64_t done = 0; pmu->detail & DETAIL_CACHES && done < size;
         done += BIT(LINE_BITS) - (address + done) % BIT(LINE_BITS)) {
        trace_line(pmu, address + done, is_store);
    }
}

void helper_pmu_string_access(CPUX86State *env, uint64_t address, uint32_t is_store)
{
    trace_string(pmu_of(env), address, 1, is_store);
}

void trace_forget_history(Pmu *pmu)
{
    pmu->string_lines[0] = pmu->string_lines[1] = 0;
    pmu->predictor.history = 0;
    caches_forget_history(pmu);
}
