/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packs a segment's drafts into the form that is quickest to run, and keeps that. */
#include "qemu/osdep.h"

#include "accel/tcg/tb-context.h"
#include "qemu/madvise.h"
#include "qemu/memalign.h"
#include "qemu/units.h"

#include "lru.h"
#include "segment.h"

#define CHUNK_SIZE               (2 * MiB)
#define MOST_OPERATIONS_OF_DRAFT 9 /* for 8 sources and 6 results */
#define FIBONACCI_HASH           0x9e3779b97f4a7c15ull
#define INTEL_WINDOW             224
#define ZEN_WINDOW               256

/* In huge pages. When QEMU has dropped all translated code, no CPU can be in an earlier segment. */
void *packing_allocate(size_t size)
{
    static GMutex lock;
    static GPtrArray *chunks;
    static size_t used;
    static unsigned flushes;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);

    if (!chunks || flushes != qatomic_read(&tb_ctx.tb_flush_count)) {
        g_clear_pointer(&chunks, g_ptr_array_unref);
        chunks = g_ptr_array_new_with_free_func(qemu_vfree);
        flushes = qatomic_read(&tb_ctx.tb_flush_count);
    }
    if (!chunks->len || used + size > CHUNK_SIZE) {
        g_ptr_array_add(chunks, qemu_memalign(CHUNK_SIZE, CHUNK_SIZE));
        qemu_madvise(chunks->pdata[chunks->len - 1], CHUNK_SIZE, QEMU_MADV_HUGEPAGE);
        used = 0;
    }
    uint8_t *start = (uint8_t *)chunks->pdata[chunks->len - 1] + used;

    used += QEMU_ALIGN_UP(size, PACKING_UNIT);
    return start;
}

/* Takes the lowest out of a set. */
static uint8_t take_value(uint64_t *set, Value if_empty)
{
    uint8_t value = *set ? ctz64(*set) : if_empty;

    *set &= *set - 1;
    return value;
}

/* Further operations, which take no time, gather the sources and spread the results beyond two. */
static Operation *add_operations(Operation *next, Draft draft)
{
    const Operation copy = {OPERATION_COMPUTE, .sources = {VALUE_PARTIAL, VALUE_NONE},
                            .results = {VALUE_PARTIAL, VALUE_DROPPED},
                            .slot = draft.operation.slot};
    Operation *own = &draft.operation;

    while (ctpop64(draft.sources) > 2) {
        *next = copy;
        next->sources[0] = take_value(&draft.sources, VALUE_NONE);
        next->sources[1] = draft.sources & BIT_ULL(VALUE_PARTIAL)
                               ? VALUE_PARTIAL
                               : take_value(&draft.sources, VALUE_NONE);
        draft.sources |= BIT_ULL(VALUE_PARTIAL);
        next++;
    }
    for (unsigned i = 0; i < 2; i++) {
        own->sources[i] = take_value(&draft.sources, VALUE_NONE);
        own->results[i] = take_value(&draft.results, VALUE_DROPPED);
    }
    for (*next++ = *own; draft.results; next++) {
        *next = copy;
        next->sources[0] = own->results[0];
        next->results[0] = take_value(&draft.results, VALUE_DROPPED);
        next->results[1] = take_value(&draft.results, VALUE_DROPPED);
    }
    return next;
}

/* Returns their number. */
static unsigned make_operations(SegmentBuilder *builder, Operation *operations)
{
    uint64_t needed[ARRAY_SIZE(builder->drafts)], read_later = MAKE_64BIT_MASK(0, VALUE_LOADED);
    Operation *next = operations;

    for (unsigned i = builder->draft_count; i--;) {
        needed[i] = builder->drafts[i].results & read_later;
        read_later = (read_later & ~builder->drafts[i].results) | builder->drafts[i].sources;
    }
    for (unsigned i = 0; i < builder->draft_count; i++) {
        next = add_operations(
            next, (Draft){builder->drafts[i].operation, builder->drafts[i].sources, needed[i]});
    }
    return next - operations;
}

/* Ports that keep up with the segment's issue are taken to hold up nothing. */
static unsigned find_busy_ports(const SegmentBuilder *builder, struct PortUse *uses)
{
    unsigned count = 0;

    for (unsigned group = 0; group < MAX_PORT_GROUPS; group++) {
        if (builder->port_ticks[group] > builder->segment.slots * PORT_TICKS) {
            uses[count++] = (struct PortUse){group, builder->port_ticks[group]};
        }
    }
    return count;
}

const Segment *segment_finish(SegmentBuilder *builder)
{
    static __thread Operation operations[ARRAY_SIZE(builder->drafts) * MOST_OPERATIONS_OF_DRAFT];
    struct PortUse uses[MAX_PORT_GROUPS];
    Segment head = builder->segment;

    if (builder->made) {
        return builder->made;
    }
    head.operation_count = make_operations(builder, operations);
    head.group_count = find_busy_ports(builder, uses);
    head.last_line = lru_tag(head.end - 1, LINE_BITS);
    head.site = head.end * FIBONACCI_HASH >> 32;
    head.rough_slots = rough_slots(builder->core, head.instruction_count, head.serialising_cycles);
    head.window_steps = (core_is_amd(builder->core) ? ZEN_WINDOW : INTEL_WINDOW) / WINDOW_STEP;

    size_t operations_size = head.operation_count * sizeof(*operations);
    size_t uses_size = head.group_count * sizeof(*uses);
    Segment *segment = builder->made = packing_allocate(sizeof(head) + uses_size + operations_size);

    *segment = head;
    memcpy(segment->operations, operations, operations_size);
    segment->port_uses = memcpy(&segment->operations[head.operation_count], uses, uses_size);
    return segment;
}

#define STRING_LINE(kind)                                                                          \
    {                                                                                              \
        .kinds.stores = (kind) == OPERATION_STORE, .access_count = 1,                              \
        .load_count = (kind) == OPERATION_LOAD, .store_count = (kind) == OPERATION_STORE,          \
        .window_steps = INTEL_WINDOW / WINDOW_STEP, .operation_count = 1, .slots = 4,              \
        .retiring[SIGNAL_SLOT_MICROCODE - SIGNAL_SLOT_SIMPLE] = 4,                                 \
        .operations = {{kind, 0, {VALUE_NONE, VALUE_NONE}, {VALUE_DROPPED, VALUE_DROPPED}, 0, 4}}, \
    }

const Segment *segment_of_string_line(bool is_store)
{
    static const Segment loading = STRING_LINE(OPERATION_LOAD);
    static const Segment storing = STRING_LINE(OPERATION_STORE);

    return is_store ? &storing : &loading;
}
