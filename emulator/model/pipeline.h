/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the out-of-order core has in flight. All times are values of the PMU's `clock`. */
#ifndef PMU_PIPELINE_H
#define PMU_PIPELINE_H

#include "segment.h"

#define WINDOW_STEPS   32 /* more than any window has */
#define FILL_BUFFERS   10
#define RECENT_ENTRIES 256

typedef enum Ending {
    ENDING_STRAIGHT,
    ENDING_TAKEN,
    ENDING_MISPREDICTED,
} Ending;

typedef struct Recent {
    uint64_t tag, ready;
} Recent;

typedef struct Pipeline {
    uint64_t fetch, issue; /* when the next instruction can be fetched, and when issued */

    /* Slots that were not issued into. They are entered when retirement comes to miss them. */
    uint64_t owed_to_speculation, owed_to_latency, owed_to_bandwidth;

    uint64_t ready[VALUE_COUNT];
    uint64_t port_ticks[MAX_PORT_GROUPS];
    uint64_t memory_free, all_filled;
    unsigned next_slot, next_fill;
    uint64_t fill_free[FILL_BUFFERS];
    uint64_t retired[WINDOW_STEPS];
    Recent stores[RECENT_ENTRIES], fills[RECENT_ENTRIES];
} Pipeline;

#endif
