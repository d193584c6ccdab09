/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Branch prediction: a direction by address and global history, a target by address, and a stack
 * of return addresses. An entry remembers only its last outcome. Saturating counters would predict
 * better, but would take many runs to reach a state that repeats.
 */
#ifndef PMU_PREDICTOR_H
#define PMU_PREDICTOR_H

#include "segment.h"

#define HISTORY_BITS   12
#define DIRECTION_BITS 18
#define TARGET_BITS    12
#define RETURN_DEPTH   32

typedef struct Predictor {
    uint32_t history;
    uint32_t return_top;
    uint64_t returns[RETURN_DEPTH];
    uint64_t targets[1 << TARGET_BITS];
    uint64_t taken[(1 << DIRECTION_BITS) / 64]; /* a bit each */
} Predictor;

/* These learn the outcome of a segment's last branch, and return true if they got it wrong. */

bool predict_target(Predictor *predictor, const Segment *segment, uint64_t target);

static inline bool predict_direction(Predictor *predictor, const Segment *segment, bool taken)
{
    unsigned index = segment->site >> (32 - DIRECTION_BITS) ^ predictor->history;
    uint64_t misses = (predictor->taken[index / 64] >> index % 64 ^ taken) & 1;

    predictor->history = (predictor->history << 1 | taken) % (1 << HISTORY_BITS);
    predictor->taken[index / 64] ^= misses << index % 64;
    return misses;
}

#endif
