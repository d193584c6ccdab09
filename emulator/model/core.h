/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One kind of core, as the host command describes it in the CPU's `cores` property.
 *
 * Cores are separated by `+` and their items by `/`. An item is NAME:VALUE for a field below, or
 * cpuid:LEAF:SUBLEAF:EAX:EBX:ECX:EDX. Numbers are hexadecimal.
 */
#ifndef PMU_CORE_H
#define PMU_CORE_H

#include "events.h"

#define MAX_GENERAL 16
#define MAX_FIXED   8
#define MAX_LEAVES  32

typedef struct Leaf {
    uint32_t leaf, subleaf;
    uint32_t eax, ebx, ecx, edx;
} Leaf;

typedef struct Core {
    Dialect dialect;
    uint32_t version;        /* Intel's architectural version; 2 for AMD's PerfMonV2 */
    uint32_t general, fixed; /* bitmaps of the counters that exist */
    uint32_t general_width, fixed_width;
    uint32_t absent_events;  /* bitmap, in the order of CPUID leaf 0xA EBX */
    uint32_t capabilities;   /* IA32_PERF_CAPABILITIES */
    uint32_t branch_records; /* how many, at most */
    uint32_t width;          /* issue slots a cycle */
    uint32_t tsc_khz;
    uint32_t bus_divisor; /* reference cycles to one tick of event 0x013C */
    uint32_t kvm;         /* nonzero: refuse what KVM's virtual PMU refuses */
    Leaf leaves[MAX_LEAVES];
    unsigned leaf_count;
} Core;

/* Fills `core` for the CPU of this index; CPUs take the described cores in turn. */
bool core_parse(Core *core, const char *cores, unsigned cpu_index, Error **errp);

/* The described CPUID leaf, or NULL. */
const Leaf *core_find_leaf(const Core *core, uint32_t leaf, uint32_t subleaf);

/* The described CPUID leaf, or zeros. */
Leaf core_leaf(const Core *core, uint32_t leaf, uint32_t subleaf);

static inline bool core_is_amd(const Core *core)
{
    return core->dialect >= DIALECT_K7;
}

#endif
