/*
 * The changes to a workload's code in a run that counts its regions. A marker becomes a jump to
 * code of its own. A function gets a breakpoint, and so does each place that it returns to.
 */
#ifndef KERNEL_PROBE_PROBES_H
#define KERNEL_PROBE_PROBES_H

#include "arch/memory.h"
#include "kernel/probe/instruction.h"
#include "kernel/probe/tally.h"

/* How to reach the workload's code, from the CPU that runs it. */
struct code_access {
    /* What tells apart the code that different processes have at one address. */
    uint64_t (*identify)(uint64_t address);
    /* Around the next two, in a breakpoint's handler. After false, neither they nor `end` follow.
     */
    bool (*begin)(void);
    void (*end)(void);
    size_t (*read)(uint64_t address, void *bytes, size_t size); /* returns how many */
    bool (*write)(uint64_t address, const void *bytes, size_t size);
};

/* For code that lies in the image's own address space. */
extern const struct code_access direct_access;

/* A breakpoint, or a marker. */
struct probe {
    uint64_t address, identity;
    bool is_marker;
    uint8_t *code;                /* to which it leads */
    uint64_t functions, resolves; /* bits for the regions that start here, or have their resolver */
    bool is_setjmp, is_set_ip, is_switch, is_exit, is_jump_target;
    bool borrows_register;                         /* while its displaced instruction runs */
    uint8_t length, original[LONGEST_INSTRUCTION]; /* of that */
    bool is_placed;                                /* over `replaced` */
    uint64_t replaced;
    struct probe *_Atomic next_in_bucket;
    struct probe *older;
};

/* For each command. False: out of memory. */
bool probes_create(const struct regions *regions, const struct code_access *access,
                   bool is_for_ring_3);

/* Forgets all probes. Later ones read the counters in `slots`. Returns a reader of those. */
pmu_reader *probes_begin_pass(const struct pmu_caps *caps, uint32_t slots, bool may_read_tsc);

/* Puts in those of `sites` whose places lie in a range, which starts at `address`. */
void probes_place(const struct sites *sites, struct memory_range places, uint64_t address);

/* Takes all out again, for code that outlasts a run. */
void probes_remove(void);

/* Why some could not be placed, or NULL. */
const char *probes_problem(void);

/* For the handler. The first gives NULL for a breakpoint that is not ours, and the second if it
 * cannot place one. */
struct probe *probes_find_breakpoint(uint64_t address);
struct probe *probes_need_breakpoint(uint64_t address);

/* Finds a problem if generated code has changed the instruction under it. */
void probes_verify(const struct probe *probe);

/* Whether it lies in a marker's code. */
bool probes_is_in_marker(uint64_t address);

/* The address of the instruction that `address` stands in for, if it lies in a displaced one. */
uint64_t probes_locate(uint64_t address);

/* The same, and for a marker's code the marker. */
uint64_t probes_locate_any(uint64_t address);

/* As probes_locate(), if a program that faulted at `address` can start that instruction again
 * there. */
uint64_t probes_locate_fault(uint64_t address);

/* Code for calibration: it passes through the spare regions so many times, and returns. In ring 3
 * it ends in an invalid opcode instead. */
#define CALIBRATION_ROUNDS 16

uint64_t probes_calibration_code(void);
void probes_write_calibration(void); /* before each run of it */

#endif
