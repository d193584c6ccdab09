/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of what tells one instruction from the next: PEBS, IBS and the branch records. */
#ifndef PMU_PRECISE_H
#define PMU_PRECISE_H

#include "caches.h"

#define MAX_BRANCH_RECORDS 32
#define EXTENDED_LVTS      4

typedef struct Access {
    bool is_made;
    uint64_t address;
    Found found;
} Access;

/* The instruction that has just retired in a block of its own. */
typedef struct Retired {
    bool is_known;
    uint64_t address;
    Signal branch;
    bool was_mispredicted;
    Access load, store;
} Retired;

typedef struct Pebs {
    uint64_t area, enable, data_config;
} Pebs;

/* In the order of their addresses. */
typedef enum IbsRegister {
    IBS_OP_CTL,
    IBS_OP_RIP,
    IBS_OP_DATA,
    IBS_OP_DATA2,
    IBS_OP_DATA3,
    IBS_DC_LINEAR_ADDRESS,
    IBS_DC_PHYSICAL_ADDRESS,
    IBS_CONTROL,
    IBS_BRANCH_TARGET,
    IBS_REGISTERS
} IbsRegister;

typedef struct Ibs {
    uint64_t registers[IBS_REGISTERS];
    uint32_t lvt[EXTENDED_LVTS];
    uint32_t random;
} Ibs;

/* A ring, whose entries are as this core's registers show them. */
typedef struct Lbr {
    uint64_t from[MAX_BRANCH_RECORDS], to[MAX_BRANCH_RECORDS], info[MAX_BRANCH_RECORDS];
    uint64_t top, depth;
    uint64_t select;  /* the legacy filter, and AMD's */
    uint64_t control; /* IA32_LBR_CTL, or AMD's DbgExtnCfg */
    uint64_t latest_clock;
} Lbr;

#endif
