/*
 * Counting one pass. Every run is
 *
 *     pmu_program();  START;  the work;  STOP;  pmu_read();
 *
 * where START and STOP are generated code (the exact form), the inline pair, or pmu_start() and
 * pmu_stop(). All the counters of a pass cover an equal stretch; its cost is found by running
 * the same START and STOP around no work. The clocks are read just outside that stretch.
 */
#ifndef PMU_WINDOW_H
#define PMU_WINDOW_H

#include "plan.h"

/* Where START and STOP leave their readings. The layout is the library's own. */
struct pmu_window {
    struct pmu_snapshot {
        uint64_t tsc, mperf;
        uint64_t counter[PMU_MAX_COUNTERS];
    } before, after;
};

struct pmu_counts {
    uint64_t value[PMU_SLOTS]; /* by slot; value[PMU_SLOT_TSC] is the elapsed time of any pass */
    uint32_t impossible;       /* slots that moved further than any CPU could in that time */
    uint32_t wrapped;          /* slots known to have outgrown their width: the value is too low */
};

/*
 * Loads a pass and zeroes its counters, replacing whatever was loaded. PMU_ERROR_REJECTED (such
 * as for a reserved bit in a filter value) leaves everything stopped and sets pmu->rejected_msr.
 * PMU_ERROR_WRONG_CPU: `pmu` was probed on another CPU. No register has been written.
 */
enum pmu_result pmu_program(struct pmu *pmu, const struct pmu_pass *pass);

enum {
    PMU_WINDOW_CODE_SIZE = 512
}; /* enough for a START or for a STOP */

/*
 * Write START or STOP as machine code for the mode that the library was built for, and return
 * its length, or 0 if `capacity` is too small. The code is straight-line and position-independent,
 * falls through at its end, and can be run again after each pmu_program() of that pass. It holds
 * the address of `window`, which may be anywhere. It needs ring 0 but no stack and no register
 * value. It changes RAX, RCX, RDX and R8, and no flags (i386: EAX, ECX, EDX and EBX).
 *
 * Around `call` and `ret`, a counter sees 6 instructions if there is a global control register.
 * Otherwise the code takes fenced RDPMC snapshots: 5, and 4 for each counter of the pass.
 */
size_t pmu_emit_start(const struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window,
                      void *code, size_t capacity);
size_t pmu_emit_stop(const struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window,
                     void *code, size_t capacity);

/* START and STOP through the table of operations, for callers with no executable memory. */
void pmu_start(struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window);
void pmu_stop(struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window);

/*
 * After STOP: disables the counters and gives each slot's change, modulo its width; slots outside
 * the pass read 0. `window` is NULL after the inline pair, which reads no clock.
 * PMU_ERROR_WRONG_CPU: `pmu` was probed on another CPU, where the pass is still loaded.
 */
enum pmu_result pmu_read(struct pmu *pmu, const struct pmu_pass *pass,
                         const struct pmu_window *window, struct pmu_counts *counts);

/* Worse ones are greater, so the greatest of several runs is the verdict on them all. */
enum pmu_reading_status {
    PMU_READING_VALID,
    PMU_READING_WRAPPED,    /* the count outgrew the counter's width */
    PMU_READING_IMPOSSIBLE, /* the counter moved further than any CPU could in that time */
};

/*
 * Whether one slot of pmu_read()'s result may be used, as a count or as an overhead. Readings
 * after the inline pair are always valid, as there is no elapsed time to judge them by.
 */
enum pmu_reading_status pmu_judge_reading(const struct pmu_counts *counts, unsigned slot);

/* Unless `status` is valid, makes the event PMU_NOT_COUNTED with the reason as its note. */
void pmu_apply_judgement(struct pmu_placement *placement, enum pmu_reading_status status);

/* A reading less the cost of an empty window, and at least 0. */
uint64_t pmu_less_overhead(uint64_t raw, uint64_t overhead);

PMU_EXTERN_INLINE uint64_t pmu_less_overhead(uint64_t raw, uint64_t overhead)
{
    return raw > overhead ? raw - overhead : 0;
}

/*
 * Stops every counter but firmware's. Safe at any time, as after a fault between START and STOP,
 * but only on the CPU that was probed.
 */
void pmu_disable(struct pmu *pmu);

/* The global control register and its two values, for the inline pair. */
struct pmu_gate {
    uint32_t msr;
    uint32_t open_low, open_high;
    uint32_t shut_low, shut_high;
};

/* Returns false if the CPU has no global control register, or the pass needs a clock. */
bool pmu_gate_for(const struct pmu *pmu, const struct pmu_pass *pass, struct pmu_gate *gate);

#define PMU_GATE_WRITE(msr, low, high)                                                             \
    __asm__ volatile("movl %0, %%ecx; movl %1, %%eax; movl %2, %%edx; wrmsr"                       \
                     :                                                                             \
                     : "m"(msr), "m"(low), "m"(high)                                               \
                     : "eax", "ecx", "edx", "memory")

/* The inline START and STOP. With `gate` a local struct pmu_gate they count 4 instructions. */
#define PMU_GATE_OPEN(gate) PMU_GATE_WRITE((gate).msr, (gate).open_low, (gate).open_high)
#define PMU_GATE_SHUT(gate) PMU_GATE_WRITE((gate).msr, (gate).shut_low, (gate).shut_high)

#endif
