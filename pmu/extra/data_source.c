/* Where an access found its data, in the layout of perf_mem_data_src. */
#include "internal/precise.h"

#define OP_LOAD  (UINT64_C(0x02) << 0)
#define OP_STORE (UINT64_C(0x04) << 0)

#define LEVEL(bits)   ((uint64_t)(bits) << 5)
#define NO_LEVEL      LEVEL(0x01)
#define HIT           LEVEL(0x02)
#define MISS          LEVEL(0x04)
#define NUMBER(level) ((uint64_t)(level) << 33)
#define REMOTE        (UINT64_C(1) << 37)

/* The old bit for a level, and its newer number. */
#define L1           (LEVEL(0x0008) | NUMBER(0x1))
#define FILL_BUFFER  (LEVEL(0x0010) | NUMBER(0xc))
#define L2           (LEVEL(0x0020) | NUMBER(0x2))
#define L3           (LEVEL(0x0040) | NUMBER(0x3))
#define L4           NUMBER(0x4)
#define RAM          (LEVEL(0x0080) | NUMBER(0xd))
#define REMOTE_RAM   (LEVEL(0x0100) | NUMBER(0xd) | REMOTE)
#define REMOTE_CACHE (LEVEL(0x0400) | NUMBER(0xb) | REMOTE)
#define IO           (LEVEL(0x1000) | NUMBER(0xa))
#define UNCACHED     (LEVEL(0x2000) | NUMBER(0x8))

#define SNOOP_UNKNOWN   (UINT64_C(0x01) << 19)
#define SNOOP_NONE      (UINT64_C(0x02) << 19)
#define SNOOP_HIT       (UINT64_C(0x04) << 19)
#define SNOOP_MISS      (UINT64_C(0x08) << 19)
#define SNOOP_MODIFIED  (UINT64_C(0x10) << 19)
#define SNOOP_FORWARDED (UINT64_C(0x01) << 38)

#define LOCK_UNKNOWN (UINT64_C(0x01) << 24)
#define LOCKED       (UINT64_C(0x02) << 24)

#define TLB_UNKNOWN (UINT64_C(0x01) << 26)
#define TLB_HIT     (UINT64_C(0x1a) << 26) /* in the first or second level */
#define TLB_MISS    (UINT64_C(0x14) << 26) /* of the second */

static const uint64_t places[] = {
    [PLACE_UNKNOWN] = NO_LEVEL | NUMBER(0xf) | SNOOP_UNKNOWN,
    [PLACE_L1] = HIT | L1 | SNOOP_NONE,
    [PLACE_BEYOND_L1] = MISS | L1 | SNOOP_UNKNOWN,
    [PLACE_FILL_BUFFER] = HIT | FILL_BUFFER | SNOOP_NONE,
    [PLACE_L2] = HIT | L2 | SNOOP_NONE,
    [PLACE_BEYOND_L2] = MISS | L2 | SNOOP_UNKNOWN,
    [PLACE_L3] = HIT | L3 | SNOOP_NONE,
    [PLACE_L3_SNOOP_MISS] = HIT | L3 | SNOOP_MISS,
    [PLACE_L3_SNOOP_HIT] = HIT | L3 | SNOOP_HIT,
    [PLACE_L3_FORWARDED] = HIT | L3 | SNOOP_FORWARDED,
    [PLACE_L3_MODIFIED] = HIT | L3 | SNOOP_MODIFIED,
    [PLACE_BEYOND_L3] = MISS | L3 | SNOOP_UNKNOWN,
    [PLACE_L4] = HIT | L4 | SNOOP_HIT,
    [PLACE_REMOTE_CACHE] = HIT | REMOTE_CACHE | SNOOP_HIT,
    [PLACE_REMOTE_MODIFIED] = HIT | REMOTE_CACHE | SNOOP_MODIFIED,
    [PLACE_RAM] = HIT | RAM | SNOOP_NONE,
    [PLACE_REMOTE_RAM] = HIT | REMOTE_RAM | SNOOP_NONE,
    [PLACE_IO] = HIT | IO | SNOOP_NONE,
    [PLACE_UNCACHED] = HIT | UNCACHED | SNOOP_NONE,
};

uint64_t pmu_data_source(const struct pmu_data_access *access)
{
    uint64_t tlb = access->missed_tlb ? TLB_MISS : TLB_HIT;

    return (access->is_store ? OP_STORE : OP_LOAD) | places[access->place] |
           (access->tells_tlb ? tlb : TLB_UNKNOWN) | (access->is_locked ? LOCKED : LOCK_UNKNOWN);
}
