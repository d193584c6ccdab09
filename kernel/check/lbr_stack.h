/*
 * Last branch records of three kinds: Intel's model-specific and architectural ones (SDM volume 3,
 * "Last Branch Records"), and AMD's LbrExtV2 (APM volume 2, "Last Branch Record Stack").
 */
#ifndef KERNEL_CHECK_LBR_STACK_H
#define KERNEL_CHECK_LBR_STACK_H

#include "kernel/check/trial.h"

#define LBR_MAX_DEPTH 64

extern const struct facility lbr_facility;

enum lbr_mode {
    LBR_ALL,
    LBR_NO_CONDITIONAL,
    LBR_NO_RING_0,
    LBR_CALL_STACK,
    LBR_FREEZING, /* all, until a PMI */
    LBR_MODES,
};

/* Recording starts and stops with these writes. */
struct lbr_switch {
    uint32_t msr;
    uint64_t on, off;
};

struct lbr_entry {
    uint64_t from, to; /* with flags above the address: see work_is_at() */
    bool is_retired;   /* AMD also records wrong paths */
};

/* The rest need the facility open. */
unsigned lbr_depth(void);
bool lbr_has_mode(enum lbr_mode mode);

/* Empties the records and sets the filters, with recording off. */
struct lbr_switch lbr_prepare(const struct tested_pmu *pmu, enum lbr_mode mode);

/* The entries that are not empty, oldest first. Returns how many. */
unsigned lbr_read(struct lbr_entry entries[LBR_MAX_DEPTH]);

#endif
