/* Samples by function. */
#ifndef KERNEL_SAMPLE_HOTSPOTS_H
#define KERNEL_SAMPLE_HOTSPOTS_H

#include "kernel/machine/symbols.h"
#include "kernel/sample/profile.h"

struct hotspot {
    const struct object *object; /* NULL for addresses that no file covers */
    const struct symbol *symbol; /* NULL for those that no function does */
    uint64_t self;               /* samples in the function */
    uint64_t inclusive;          /* in it, or in what it called */
    const struct stack *last_seen;
};

/* One for each function of the image, then of the workload's objects, each with one for its
 * nameless code; then one for the rest. */
struct hotspots {
    const struct object *workload;
    uint64_t samples;
    size_t count;
    struct hotspot *functions;
};

/* Scratch memory. False if there is too little. */
bool hotspots_create(struct hotspots *hotspots, const struct object *workload);

void hotspots_add(struct hotspots *hotspots, const struct profile *profile);

/* Keeps the functions that only the details of its samples name. */
void hotspots_mention(struct hotspots *hotspots, const struct profile *profile);

/* Drops the functions that were not seen and puts the hottest first. Nothing can be added after. */
void hotspots_rank(struct hotspots *hotspots);

#endif
