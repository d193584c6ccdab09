/* The code that a marker jumps to. It reads the counters itself, and leaves every register and
 * flag. */
#ifndef KERNEL_PROBE_MARKER_CODE_H
#define KERNEL_PROBE_MARKER_CODE_H

#include "kernel/probe/tally.h"

struct marker {
    bool is_end;
    unsigned region, dummy_region;
    uint64_t next;        /* where it goes on */
    uint32_t slots;       /* of the pass */
    bool traps_for_clock; /* by INT3, as RDTSC is not the workload's to use */
};

size_t marker_code_size(uint32_t slots);

/* All markers of a pass retire as many instructions and branches, and as many before each reading.
 */
void marker_code_write(uint8_t *code, const struct marker *marker);

#endif
