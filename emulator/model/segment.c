/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns instructions into operations, and adds up what they ask of the ports. */
#include "qemu/osdep.h"

#include "qemu/bitops.h"

#include "lru.h"
#include "segment.h"

#define MOST_DECODED_SLOTS 4

/* Sets of ports: Intel's by their numbers, and Zen's integer and vector pipes. */
enum {
    P0 = 1 << 0,
    P1 = 1 << 1,
    P5 = 1 << 2,
    P6 = 1 << 3,
    P01 = P0 | P1,
    P06 = P0 | P6,
    P15 = P1 | P5,
    P015 = P01 | P5,
    P0156 = P015 | P6,
    A0 = 1 << 0,
    A1 = 1 << 1,
    A12 = 3 << 1,
    A03 = A0 | 1 << 3,
    A0123 = A12 | A03,
    F0 = 1 << 4,
    F1 = 1 << 5,
    F2 = 1 << 6,
    F01 = F0 | F1,
    F12 = F1 | F2,
    F03 = F0 | 1 << 7,
    F23 = 3 << 6,
    F0123 = F01 | F23,
    DIVIDER = 1 << 8,
    TRANSFER = 1 << 9,
    STORING = 1 << 10,
    LOADING = 3 << 11,
    AGU = LOADING | 1 << 13, /* Zen's third loads only integers */
};

/* No set of ports can do more than its share. These are those that can be the limit. */
static const uint16_t groups[2][MAX_PORT_GROUPS] = {
    {P0, P1, P5, P01, P06, P15, P015, P0156, DIVIDER, STORING, LOADING},
    {A0, A1, A12, A03, A0123, F0, F1, F2, F01, F12, F03, F23, F0123, TRANSFER, STORING, LOADING,
     AGU},
};

typedef struct Cost {
    uint16_t latency, slots, ports, busy;
} Cost;

static const struct {
    unsigned traits;
    Cost costs[2];
} classes[CLASS_COUNT] = {
#define CLASS(name, traits, a, b, c, d, ...)                                                       \
    [CLASS_##name] = {traits, {{a, b, c, d}, {__VA_ARGS__}}},
#include "classes.def"
#undef CLASS
};

unsigned class_traits(Class class)
{
    return classes[class].traits;
}

unsigned class_serialising_cycles(Class class)
{
    return (class_traits(class) & SERIALISES) == SERIALISES ? classes[class].costs[0].latency : 0;
}

void segment_begin(SegmentBuilder *builder, const Core *core)
{
    builder->core = core;
    builder->first_access = builder->draft_count = 0;
    builder->kinds_for_faults = NULL;
    builder->last_fuses = false;
    builder->made = NULL;
    builder->segment = (Segment){.branch = NO_BRANCH};
    memset(builder->port_ticks, 0, sizeof(builder->port_ticks));
}

static bool is_zen(const SegmentBuilder *builder)
{
    return core_is_amd(builder->core);
}

int segment_add_access(SegmentBuilder *builder, bool is_store, bool is_tail)
{
    Segment *segment = &builder->segment;

    if (segment->access_count == MAX_SEGMENT_ACCESSES) {
        return -1;
    }
    segment->kinds.stores |= (uint64_t)is_store << segment->access_count;
    segment->kinds.tails |= (uint64_t)is_tail << segment->access_count;
    if (!builder->kinds_for_faults) {
        builder->kinds_for_faults = packing_allocate(sizeof(AccessKinds));
    }
    *builder->kinds_for_faults = segment->kinds;
    segment->load_count += !is_store && !is_tail;
    segment->store_count += is_store && !is_tail;
    return segment->access_count++;
}

static void use_ports(SegmentBuilder *builder, unsigned ports, unsigned cycles)
{
    const uint16_t *group = groups[is_zen(builder)];

    for (unsigned i = 0; ports && i < MAX_PORT_GROUPS; i++) {
        if ((group[i] & ports) == ports) {
            builder->port_ticks[i] +=
                cycles * builder->core->width * PORT_TICKS / ctpop16(group[i]);
        }
    }
}

static uint64_t set_of(const uint8_t *values, unsigned count)
{
    uint64_t set = 0;

    for (unsigned i = 0; i < count; i++) {
        set |= BIT_ULL(values[i]);
    }
    return set & ~BIT_ULL(VALUE_NONE);
}

static Draft *add_draft(SegmentBuilder *builder, OperationKind kind, unsigned slots,
                        unsigned cycles)
{
    Draft *draft = &builder->drafts[builder->draft_count++];

    builder->segment.slots += slots;
    *draft =
        (Draft){{kind, .latency = cycles * builder->core->width, .slot = builder->segment.slots}};
    return draft;
}

static unsigned load_latency(const SegmentBuilder *builder, unsigned vector_bytes)
{
    if (is_zen(builder)) {
        return vector_bytes ? 8 : 5;
    }
    return 5 + vector_bytes / 16;
}

static void add_load(SegmentBuilder *builder, const Instruction *instruction, unsigned access,
                     bool is_all)
{
    Draft *load = add_draft(builder, OPERATION_LOAD, is_all,
                            load_latency(builder, instruction->vector_bytes));

    load->operation.access = access;
    load->sources = set_of(instruction->address_parts, ARRAY_SIZE(instruction->address_parts));
    load->results =
        BIT_ULL(is_all && instruction->result_count ? instruction->results[0] : VALUE_LOADED);
    use_ports(builder, is_zen(builder) && !instruction->vector_bytes ? AGU : LOADING, 1);
}

static void add_store(SegmentBuilder *builder, const Instruction *instruction, unsigned access,
                      uint8_t data)
{
    Draft *store = add_draft(builder, OPERATION_STORE, 1, 0);

    store->operation.access = access;
    store->sources = set_of(instruction->address_parts, ARRAY_SIZE(instruction->address_parts)) |
                     set_of(&data, 1);
    use_ports(builder, STORING, 1);
    use_ports(builder, is_zen(builder) ? AGU : 0, 1);
}

/* It costs nothing but the wait for its line. */
static void add_tail(SegmentBuilder *builder, const Instruction *instruction, unsigned access)
{
    bool is_store = builder->segment.kinds.stores >> access & 1;
    Draft *tail = add_draft(builder, is_store ? OPERATION_STORE : OPERATION_LOAD, 0, 0);

    tail->operation.access = access;
    tail->sources = set_of(instruction->address_parts, ARRAY_SIZE(instruction->address_parts));
}

static uint64_t value_if(bool condition, Value value)
{
    return condition ? BIT_ULL(value) : 0;
}

static void add_computation(SegmentBuilder *builder, const Instruction *instruction, bool loads,
                            bool stores)
{
    unsigned traits = class_traits(instruction->class);
    const Cost *cost = &classes[instruction->class].costs[is_zen(builder)];
    bool is_halved = traits & WIDE_IS_SLOWER && instruction->vector_bytes > 16 && !is_zen(builder);
    unsigned serialising_cycles = class_serialising_cycles(instruction->class);
    Draft *draft =
        add_draft(builder, OPERATION_COMPUTE, cost->slots, serialising_cycles ? 0 : cost->latency);

    draft->sources = set_of(instruction->sources, instruction->source_count) |
                     value_if(loads, VALUE_LOADED) | value_if(traits & IN_ORDER, VALUE_ORDER) |
                     value_if(traits & READS_FLAGS, VALUE_FLAGS) |
                     value_if(traits & READS_CARRY, VALUE_CARRY);
    draft->results = set_of(instruction->results, instruction->result_count) |
                     value_if(stores, VALUE_STORED) | value_if(traits & IN_ORDER, VALUE_ORDER) |
                     value_if(traits & SETS_FLAGS, VALUE_FLAGS) |
                     value_if(traits & SETS_CARRY, VALUE_CARRY);
    builder->segment.serialising_cycles = serialising_cycles;
    use_ports(builder, cost->ports, cost->busy << is_halved);
}

static void count_slots(Segment *segment, unsigned slots)
{
    if (slots > MOST_DECODED_SLOTS) {
        segment->retiring[SIGNAL_SLOT_MICROCODE - SIGNAL_SLOT_SIMPLE] += slots;
    } else if (slots > 1) {
        segment->retiring[SIGNAL_SLOT_COMPLEX - SIGNAL_SLOT_SIMPLE]++;
        segment->retiring[SIGNAL_SLOT_FURTHER - SIGNAL_SLOT_SIMPLE] += slots - 1;
    } else {
        segment->retiring[0] += slots;
    }
}

static void add_drafts(SegmentBuilder *builder, const Instruction *instruction, uint64_t loads,
                       uint64_t stores)
{
    bool only_moves = (loads || stores) && class_traits(instruction->class) & ONLY_MOVES;
    Value data = VALUE_STORED;

    if (only_moves) {
        unsigned sources = instruction->source_count;

        data = loads ? VALUE_LOADED : sources ? instruction->sources[sources - 1] : VALUE_NONE;
    }
    for (uint64_t rest = loads; rest; rest &= rest - 1) {
        add_load(builder, instruction, ctz64(rest), only_moves);
    }
    if (builder->last_fuses && instruction->class == CLASS_IF) {
        builder->segment.fused++;
    } else if (!only_moves) {
        add_computation(builder, instruction, loads, stores);
    }
    for (uint64_t rest = stores; rest; rest &= rest - 1) {
        add_store(builder, instruction, ctz64(rest), data);
    }
}

void segment_add_instruction(SegmentBuilder *builder, const Instruction *instruction)
{
    Segment *segment = &builder->segment;
    unsigned first = builder->first_access, count = segment->access_count - first;
    unsigned slots_before = segment->slots;
    uint64_t accesses = count ? MAKE_64BIT_MASK(first, count) : 0,
             heads = accesses & ~segment->kinds.tails;

    add_drafts(builder, instruction, heads & ~segment->kinds.stores, heads & segment->kinds.stores);
    for (uint64_t rest = accesses & segment->kinds.tails; rest; rest &= rest - 1) {
        add_tail(builder, instruction, ctz64(rest));
    }
    count_slots(segment, segment->slots - slots_before);
    if (segment->instruction_count++ == 0) {
        segment->first_line = lru_tag(instruction->address, LINE_BITS);
    }
    segment->end = instruction->next_address;
    segment->displacement = instruction->displacement;
    segment->fused_length = segment->fused ? segment->last_length : 0;
    segment->last_length = instruction->next_address - instruction->address;
    segment->branch = instruction->branch;
    builder->first_access = segment->access_count;
    builder->last_fuses =
        class_traits(instruction->class) & FUSES && !(accesses & segment->kinds.stores);
    builder->made = NULL;
}
