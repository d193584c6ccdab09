/*
 * The last branches that were taken: Intel's records of each model, its architectural ones, and
 * AMD's LbrExtV2.
 *
 *     pmu_lbr_probe();  pmu_lbr_choose();  pmu_lbr_start();  the work;  pmu_lbr_stop();
 *     in a handler:  pmu_lbr_pause();  pmu_lbr_read();  pmu_lbr_resume();
 *
 * All calls work on the calling CPU, whose `pmu` is probed.
 */
#ifndef PMU_EXTRA_LBR_H
#define PMU_EXTRA_LBR_H

#include "../pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PMU_LBR_MOST_ENTRIES = 32
};

enum pmu_branch_kind {
    PMU_BRANCH_CONDITIONAL = 1 << 0,
    PMU_BRANCH_CALL = 1 << 1,
    PMU_BRANCH_INDIRECT_CALL = 1 << 2,
    PMU_BRANCH_RETURN = 1 << 3,
    PMU_BRANCH_INDIRECT_JUMP = 1 << 4,
    PMU_BRANCH_JUMP = 1 << 5,
    PMU_BRANCH_FAR = 1 << 6, /* also system calls, interrupts, and the returns from those */
    PMU_BRANCH_ANY = (1 << 7) - 1,
    PMU_BRANCH_CALL_STACK = 1 << 7, /* alone: the calls that have not returned */
};

struct pmu_branch {
    uint64_t from, to;
    uint16_t cycles; /* since the entry before it; 0 if the CPU does not tell */
    bool is_mispredicted;
};

/*
 * Callers may read the members above the line. Some cores record more than was chosen, and on AMD
 * `from` may be a comparison that has fused with the branch after it. Only the code at `from`
 * tells.
 */
struct pmu_lbr {
    const char *lack; /* why there are no records, or NULL; static */
    unsigned depth;
    bool tells_mispredictions;
    /* ---- */
    struct pmu *pmu;
    unsigned design, format;
    uint32_t features;
    uint32_t from_msr, to_msr, info_msr;
    uint32_t control_msr, thaw_msr;
    uint64_t select, off, on, chosen;
    uint64_t old_debug_control;
    bool keeps_calls, is_started;
};

/* It only reads registers. */
void pmu_lbr_probe(struct pmu_lbr *lbr, struct pmu *pmu);

/* `kinds` are enum pmu_branch_kind, and `rings` those in which the branches end. Returns why that
 * cannot be had, or NULL. */
const char *pmu_lbr_choose(struct pmu_lbr *lbr, unsigned kinds, unsigned rings);

/* Where the CPU can, a PMI then freezes the records. It does not with PMU_BRANCH_CALL_STACK. */
enum pmu_result pmu_lbr_start(struct pmu_lbr *lbr);
void pmu_lbr_stop(struct pmu_lbr *lbr);

/* For when another task runs. */
void pmu_lbr_clear(struct pmu_lbr *lbr);

/* While they are paused. Returns how many there are; the newest is the first. */
unsigned pmu_lbr_read(struct pmu_lbr *lbr, struct pmu_branch branches[PMU_LBR_MOST_ENTRIES]);

/* These take no branch while the records run. Call both from one function, and a stack of calls is
 * left as it was. */
void pmu_lbr_pause(const struct pmu_lbr *lbr, const struct pmu_raw_access *raw, void *context);
void pmu_lbr_resume(const struct pmu_lbr *lbr, const struct pmu_raw_access *raw, void *context);

/* As PMU_EXTERN_INLINE. Through their symbols, the calls and returns themselves are recorded. */
#ifndef PMU_LBR_INLINE
#define PMU_LBR_INLINE PMU_EXTERN_INLINE
#endif

PMU_LBR_INLINE void pmu_lbr_pause(const struct pmu_lbr *lbr, const struct pmu_raw_access *raw,
                                  void *context)
{
    raw->write_msr(context, lbr->control_msr, lbr->off);
}

PMU_LBR_INLINE void pmu_lbr_resume(const struct pmu_lbr *lbr, const struct pmu_raw_access *raw,
                                   void *context)
{
    if (lbr->thaw_msr)
        raw->write_msr(context, lbr->thaw_msr, PMU_STATUS_LBR_FROZEN);
    raw->write_msr(context, lbr->control_msr, lbr->on);
}

#ifdef __cplusplus
}
#endif

#endif
