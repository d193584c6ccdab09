/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A segment is a straight run of instructions, within one translated block. All that can be known
 * of it beforehand is worked out when it is translated. When it has run, only its addresses and the
 * way of its last branch are new.
 */
#ifndef PMU_SEGMENT_H
#define PMU_SEGMENT_H

#include "core.h"
#include "events.h"

/* A PMI waits for the end of a block, so this bounds the skid. */
#define MAX_SEGMENT_INSTRUCTIONS 32
#define MAX_SEGMENT_ACCESSES     64

#define PACKING_UNIT 64
#define LINE_BITS    6
#define WINDOW_STEP  16 /* slots that are taken to leave the window together */

#define MAX_PORT_GROUPS 20
#define PORT_TICKS      12 /* to a slot: it divides by any number of ports */
#define NO_BRANCH       SIGNAL_INSTRUCTION

/* What an operation can wait for. The general registers come first. */
typedef enum Value {
    VALUE_VECTOR = 16,
    VALUE_MMX = 32,
    VALUE_FLAGS = 40, /* all but the carry */
    VALUE_CARRY,
    VALUE_ORDER,  /* chains the classes that are IN_ORDER */
    VALUE_LOADED, /* within an instruction: from its load, and for its store */
    VALUE_STORED,
    VALUE_PARTIAL, /* from one operation to the next, where two must do for one */
    VALUE_NONE,    /* always ready */
    VALUE_DROPPED, /* never read */
    VALUE_COUNT
} Value;

typedef enum Trait {
    SETS_FLAGS = 1 << 0,
    SETS_CARRY = 1 << 1,
    SETS_ALL = SETS_FLAGS | SETS_CARRY,
    READS_FLAGS = 1 << 2,
    READS_CARRY = 1 << 3,
    READS_RESULT = 1 << 4,
    ONLY_MOVES = 1 << 5, /* with a memory operand, it is nothing but a load or a store */
    FUSES = 1 << 6,      /* with a conditional branch after it */
    IN_ORDER = 1 << 7,
    WIDE_IS_SLOWER = 1 << 8, /* Intel's divider takes 256 bits in halves */
    /* Its helper may look at the counts, or fault without unwinding, so it is a segment alone. */
    STANDS_APART = 1 << 9,
    SERIALISES = 1 << 10 | STANDS_APART,
} Trait;

typedef enum Class {
#define CLASS(name, ...) CLASS_##name,
#include "classes.def"
#undef CLASS
    CLASS_COUNT
} Class;

/* One instruction, as the translator has found it. */
typedef struct Instruction {
    Class class;
    Signal branch;      /* when taken */
    bool never_returns; /* its helper leaves the block, so it retires beforehand */
    uint64_t address, next_address;
    int32_t displacement;  /* of a direct branch */
    unsigned vector_bytes; /* of its memory operand, or 0 */
    uint8_t sources[4], results[3], address_parts[2];
    unsigned source_count, result_count;
} Instruction;

typedef enum OperationKind {
    OPERATION_COMPUTE,
    OPERATION_LOAD,
    OPERATION_STORE,
} OperationKind;

typedef struct Operation {
    uint8_t kind;
    uint8_t access; /* its index among the addresses */
    uint8_t sources[2], results[2];
    uint16_t latency; /* in slots */
    uint16_t slot;    /* how many the segment has taken with this one */
} Operation;

/* A bit for each access. A tail is the last byte of the one before it, and counts only if it
 * misses. */
typedef struct AccessKinds {
    uint64_t stores, tails;
} AccessKinds;

typedef struct Segment {
    uint64_t first_line, last_line; /* as tags */
    uint32_t site;                  /* a hash of `end` */
    uint32_t rough_slots;           /* its time without the pipeline */
    AccessKinds kinds;
    uint8_t instruction_count, access_count, load_count, store_count, group_count;
    uint8_t branch;       /* the Signal of its last instruction */
    uint8_t window_steps; /* it issues once all that is so far behind has retired */
    uint16_t operation_count, slots, serialising_cycles;
    uint16_t fused;
    uint16_t retiring[4]; /* slots, from SIGNAL_SLOT_SIMPLE on */
    uint64_t end;
    int32_t displacement;              /* of the last instruction, if it is a direct branch */
    uint8_t last_length, fused_length; /* its bytes, and those of one that has fused with it */
    struct QEMU_PACKED PortUse {
        uint16_t group;
        uint32_t ticks;
    } * port_uses;
    Operation operations[];
} Segment;

/* An operation before it is known which of its results are overwritten unread. */
typedef struct Draft {
    Operation operation;
    uint64_t sources, results; /* a bit for each Value */
} Draft;

typedef struct SegmentBuilder {
    const Core *core;
    unsigned first_access;         /* of the instruction that is being translated */
    AccessKinds *kinds_for_faults; /* from the first access on */
    bool last_fuses;
    uint32_t port_ticks[MAX_PORT_GROUPS];
    unsigned draft_count;
    Draft drafts[MAX_SEGMENT_INSTRUCTIONS + MAX_SEGMENT_ACCESSES];
    Segment *made; /* since the last instruction was added */
    Segment segment;
} SegmentBuilder;

/* Without the pipeline, a cycle retires two instructions. */
static inline uint64_t rough_slots(const Core *core, uint64_t instructions, uint64_t slow_cycles)
{
    return instructions * (core->width / 2) + slow_cycles * core->width;
}

unsigned class_traits(Class class);

/* 0 unless it serialises. */
unsigned class_serialising_cycles(Class class);

void segment_begin(SegmentBuilder *builder, const Core *core);

/* For the next instruction. Returns the access's index, or -1 if there are too many. */
int segment_add_access(SegmentBuilder *builder, bool is_store, bool is_tail);
void segment_add_instruction(SegmentBuilder *builder, const Instruction *instruction);

/* These give memory that lasts as long as the translated code. */
void *packing_allocate(size_t size);
const Segment *segment_finish(SegmentBuilder *builder);

/* What microcode does for each line of a string. */
const Segment *segment_of_string_line(bool is_store);

#endif
