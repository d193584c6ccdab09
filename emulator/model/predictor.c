/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The prediction of targets. */
#include "qemu/osdep.h"

#include "pmu.h"

bool predict_target(Predictor *predictor, const Segment *segment, uint64_t target)
{
    Signal kind = segment->branch;

    if (kind == SIGNAL_CALL || kind == SIGNAL_INDIRECT_CALL) {
        predictor->returns[++predictor->return_top % RETURN_DEPTH] = segment->end;
    }
    if (kind == SIGNAL_INDIRECT_JUMP || kind == SIGNAL_INDIRECT_CALL) {
        uint64_t *entry = &predictor->targets[segment->site >> (32 - TARGET_BITS)];
        bool misses = *entry != target;

        *entry = target;
        return misses;
    }
    return kind == SIGNAL_RETURN &&
           predictor->returns[predictor->return_top-- % RETURN_DEPTH] != target;
}

void predictor_reset(Pmu *pmu)
{
    pmu->predictor = (Predictor){0};
}
