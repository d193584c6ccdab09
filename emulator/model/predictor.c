/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Branch prediction: a direction by address and global history, a target by address, and a stack
 * of return addresses. An entry remembers only its last outcome. Saturating counters would predict
 * better, but would take many runs to reach a state that repeats.
 */
#include "qemu/osdep.h"

#include "helpers.h"
#include "pmu.h"

#define HISTORY_BITS        12
#define DIRECTION_BITS      18
#define TARGET_BITS         12
#define RETURN_DEPTH        32
#define MISPREDICTION_STALL CYCLES(16)

typedef struct Predictor {
    uint32_t history;
    uint32_t return_top;
    uint64_t returns[RETURN_DEPTH];
    uint64_t targets[1 << TARGET_BITS];
    bool taken[1 << DIRECTION_BITS];
} Predictor;

/* Fibonacci hashing. */
static unsigned hash(uint64_t key, unsigned bits)
{
    return key * 0x9e3779b97f4a7c15ull >> (64 - bits);
}

static void mispredict(Pmu *pmu, Signal signal)
{
    pmu->pending[signal]++;
    pmu->pending[SIGNAL_SLOT_BAD_SPECULATION] += MISPREDICTION_STALL;
    pmu->stalled += MISPREDICTION_STALL;
}

static void predict_direction(Pmu *pmu, uint64_t site, bool taken)
{
    Predictor *predictor = pmu->predictor;
    bool *entry = &predictor->taken[hash(site, DIRECTION_BITS) ^ predictor->history];

    if (*entry != taken) {
        *entry = taken;
        mispredict(pmu, SIGNAL_CONDITIONAL_MISS);
    }
    predictor->history = extract32(predictor->history << 1 | taken, 0, HISTORY_BITS);
}

static void predict_target(Pmu *pmu, uint64_t site, uint64_t target)
{
    uint64_t *entry = &pmu->predictor->targets[hash(site, TARGET_BITS)];

    if (*entry != target) {
        *entry = target;
        mispredict(pmu, SIGNAL_INDIRECT_MISS);
    }
}

void helper_pmu_branch(CPUX86State *env, uint32_t kind, uint64_t next_address, uint64_t target)
{
    Pmu *pmu = pmu_of(env);
    Predictor *predictor = pmu->predictor;

    if (!pmu->observed) {
        return;
    }
    pmu->pending[kind]++;
    if (kind != SIGNAL_NOT_TAKEN) {
        pmu->pending[SIGNAL_SLOT_FRONT_END] += TAKEN_BRANCH_BUBBLE;
    }
    if (kind == SIGNAL_NOT_TAKEN || kind == SIGNAL_CONDITIONAL_TAKEN) {
        predict_direction(pmu, next_address, kind == SIGNAL_CONDITIONAL_TAKEN);
    }
    if (kind == SIGNAL_INDIRECT_JUMP || kind == SIGNAL_INDIRECT_CALL) {
        predict_target(pmu, next_address, target);
    }
    if (kind == SIGNAL_CALL || kind == SIGNAL_INDIRECT_CALL) {
        predictor->returns[++predictor->return_top % RETURN_DEPTH] = next_address;
    }
    if (kind == SIGNAL_RETURN &&
        predictor->returns[predictor->return_top-- % RETURN_DEPTH] != target) {
        mispredict(pmu, SIGNAL_RETURN_MISS);
    }
}

void predictor_forget_history(Pmu *pmu)
{
    pmu->predictor->history = 0;
}

void predictor_reset(Pmu *pmu)
{
    g_free(pmu->predictor);
    pmu->predictor = g_new0(Predictor, 1);
}
