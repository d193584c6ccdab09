/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The timing of an out-of-order core, worked out in one pass in program order.
 *
 * An operation issues when the front end has delivered it and the window has room. It starts when
 * its sources are ready, and retires after those before it. Ports limit only the rate: each set of
 * them works its load off at its own pace, and a segment retires no earlier than that.
 */
#include "qemu/osdep.h"

#include "pmu.h"

/* In cycles. Each level's latency comes on top of L1's. */
static const unsigned latency[] = {0, 9, 40, 200, [LEVEL_WALK] = 20};
static const unsigned cycles_a_line[] = {0, 2, 6, 14};
#define TAKEN_BRANCH      1
#define MISPREDICTION     16
#define FETCH_AHEAD       16
#define CODE_LINE_FROM_L2 4

unsigned pipeline_latency(Found found)
{
    return latency[found.level] + found.walked * latency[LEVEL_WALK];
}

void pipeline_drain(Pmu *pmu)
{
    Pipeline *pipeline = &pmu->pipeline;

    pipeline->fetch = pipeline->issue = pmu->clock = MAX(pmu->clock, pipeline->all_filled);
    pipeline->next_slot = 0;
    pipeline->owed_to_speculation = pipeline->owed_to_latency = pipeline->owed_to_bandwidth = 0;
}

/* The front end has a queue, and reads ahead while the code goes straight on. */
void pipeline_fetch(Pmu *pmu, unsigned level, bool walks, bool is_next_line)
{
    Pipeline *pipeline = &pmu->pipeline;
    unsigned width = pmu->core->width;
    unsigned cycles = is_next_line ? MAX(cycles_a_line[level], CODE_LINE_FROM_L2) : latency[level];

    pipeline->fetch = MAX(pipeline->fetch + FETCH_AHEAD * width, pipeline->issue) -
                      FETCH_AHEAD * width +
                      width * ((level ? cycles : 0) + walks * latency[LEVEL_WALK]);
    if (pipeline->fetch > pipeline->issue) {
        pipeline->owed_to_latency += pipeline->fetch - pipeline->issue;
        pipeline->issue = pipeline->fetch;
    }
}

/* A miss waits for a fill buffer, which it then holds. Returns when the line is in L1. */
static uint64_t fill(Pmu *pmu, uint64_t line, Found found, uint64_t start)
{
    Pipeline *pipeline = &pmu->pipeline;
    unsigned width = pmu->core->width, buffer = pipeline->next_fill;
    uint64_t filled = start + width * latency[found.was_prefetched ? LEVEL_L2 : found.level];

    pipeline->memory_free =
        MAX(pipeline->memory_free, pipeline->issue) + width * cycles_a_line[found.level];
    filled = MAX(filled, pipeline->memory_free);
    pipeline->next_fill = buffer == FILL_BUFFERS - 1 ? 0 : buffer + 1;
    pipeline->all_filled = MAX(pipeline->all_filled, filled);
    pipeline->fill_free[buffer] = filled;
    pipeline->fills[line % RECENT_ENTRIES] = (Recent){line, filled};
    return filled;
}

/* Returns when it is done. The store buffer hides a miss, unless another CPU has the line. */
static uint64_t __attribute__((noinline))
wait_for_line(Pmu *pmu, uint64_t address, Found found, uint64_t start, bool is_store)
{
    start += found.walked * latency[LEVEL_WALK] * pmu->core->width;
    if (!found.level) {
        return start;
    }
    start = MAX(start, pmu->pipeline.fill_free[pmu->pipeline.next_fill]);

    uint64_t filled = fill(pmu, address >> LINE_BITS, found, start);

    return is_store && !found.was_taken ? start : filled;
}

STEP uint64_t access_cache(Pmu *pmu, const AccessKinds *kinds, unsigned index, uint64_t start,
                           unsigned detail)
{
    Found found = caches_access(pmu, kinds, index, detail);

    if (likely(!found.level && !found.walked)) {
        return start;
    }
    return wait_for_line(pmu, pmu->addresses[index], found, start, kinds->stores >> index & 1);
}

static Recent *store_at(Pipeline *pipeline, uint64_t address)
{
    return &pipeline->stores[(address ^ address >> 8) % RECENT_ENTRIES];
}

/* Returns when its data can be read from L1, or from an earlier store. */
STEP uint64_t load(Pmu *pmu, const AccessKinds *kinds, unsigned index, uint64_t start,
                   unsigned detail)
{
    uint64_t address = pmu->addresses[index];
    Recent stored = *store_at(&pmu->pipeline, address);
    Recent filled = pmu->pipeline.fills[(address >> LINE_BITS) % RECENT_ENTRIES];
    uint64_t arrives = filled.tag == address >> LINE_BITS ? filled.ready : 0;

    arrives = stored.tag == address ? stored.ready : arrives;
    return MAX(access_cache(pmu, kinds, index, start, detail), arrives);
}

/* Returns when it can retire. */
STEP uint64_t store(Pmu *pmu, const AccessKinds *kinds, unsigned index, uint64_t start,
                    unsigned detail)
{
    uint64_t address = pmu->addresses[index];

    *store_at(&pmu->pipeline, address) = (Recent){address, start};
    return access_cache(pmu, kinds, index, start, detail);
}

static uint64_t take(uint64_t *from, uint64_t most)
{
    uint64_t taken = MIN(*from, most);

    *from -= taken;
    return taken;
}

/* Slots for which retirement has waited. */
typedef struct Waits {
    uint64_t in_all, loads, stores, ports;
} Waits;

static void enter_slots(Pmu *pmu, const Segment *segment, Waits waits)
{
    Pipeline *pipeline = &pmu->pipeline;
    uint64_t *signals = pmu->pending, lost = waits.in_all;
    uint64_t speculated = take(&lost, take(&pipeline->owed_to_speculation, lost));

    for (size_t i = 0; i < ARRAY_SIZE(segment->retiring); i++) {
        signals[SIGNAL_SLOT_SIMPLE + i] += segment->retiring[i];
    }
    signals[SIGNAL_FUSED] += segment->fused;
    signals[SIGNAL_SLOT_WRONG_PATH] += speculated / 2;
    signals[SIGNAL_SLOT_RECOVERY] += speculated - speculated / 2;
    signals[SIGNAL_SLOT_FETCH_LATENCY] += take(&lost, take(&pipeline->owed_to_latency, lost));
    signals[SIGNAL_SLOT_FETCH_BANDWIDTH] += take(&lost, take(&pipeline->owed_to_bandwidth, lost));
    signals[SIGNAL_SLOT_LOAD] += take(&lost, waits.loads);
    signals[SIGNAL_SLOT_STORE] += take(&lost, waits.stores);
    signals[SIGNAL_SLOT_PORT] += take(&lost, waits.ports);
    signals[SIGNAL_SLOT_DEPENDENCY] += lost;
}

static inline uint64_t ports_done(Pipeline *pipeline, const Segment *segment)
{
    const struct PortUse *use = segment->port_uses, *end = use + segment->group_count;
    uint64_t start = pipeline->issue * PORT_TICKS, latest = 0;

    for (; use < end; use++) {
        uint64_t ticks = MAX(pipeline->port_ticks[use->group], start) + use->ticks;

        pipeline->port_ticks[use->group] = ticks;
        latest = MAX(latest, ticks);
    }
    return latest / PORT_TICKS;
}

/*
 * Most of the emulator's time goes here. Returns when the last operation is done. `retired` is when
 * the segment could begin to retire, if it then did so without a pause.
 */
STEP uint64_t run_operations(Pmu *pmu, const Segment *segment, uint64_t *retired, Waits *waits,
                             unsigned detail)
{
    const Operation *each = segment->operations, *end = each + segment->operation_count;
    uint64_t *ready = pmu->pipeline.ready, issue = pmu->pipeline.issue, done = issue;

    for (; each < end; each++) {
        uint64_t slot = each->slot, before = *retired;

        done = MAX(MAX(issue + slot, ready[each->sources[0]]), ready[each->sources[1]]);
        if (each->kind == OPERATION_LOAD) {
            done = load(pmu, &segment->kinds, each->access, done, detail);
        } else if (each->kind == OPERATION_STORE) {
            done = store(pmu, &segment->kinds, each->access, done, detail);
        }
        unsigned first = each->results[0], second = each->results[1];

        done += each->latency;
        ready[first] = ready[second] = done;
        *retired = MAX(before, done - slot);
        if (detail & DETAIL_SLOTS) {
            waits->loads += each->kind == OPERATION_LOAD ? *retired - before : 0;
            waits->stores += each->kind == OPERATION_STORE ? *retired - before : 0;
        }
    }
    return done;
}

STEP void redirect(Pmu *pmu, Ending ending, uint64_t resolved, unsigned detail)
{
    Pipeline *pipeline = &pmu->pipeline;
    unsigned width = pmu->core->width;

    if (unlikely(ending == ENDING_MISPREDICTED)) {
        uint64_t resumes = MAX(resolved, pipeline->issue) + MISPREDICTION * width;

        if (detail & DETAIL_SLOTS) {
            pipeline->owed_to_speculation += resumes - MIN(resumes, pmu->clock);
        }
        pipeline->fetch = pipeline->issue = resumes;
    } else if (ending == ENDING_TAKEN) {
        pipeline->fetch = MAX(pipeline->fetch + FETCH_AHEAD * width, pipeline->issue) -
                          (FETCH_AHEAD - TAKEN_BRANCH) * width;
        if (detail & DETAIL_SLOTS) {
            pipeline->owed_to_bandwidth += MAX(pipeline->fetch, pipeline->issue) - pipeline->issue;
        }
        pipeline->issue = MAX(pipeline->fetch, pipeline->issue);
    }
}

STEP void run(Pmu *pmu, const Segment *segment, Ending ending, unsigned detail)
{
    Pipeline *pipeline = &pmu->pipeline;
    unsigned step = pipeline->next_slot / WINDOW_STEP;
    uint64_t has_room = pipeline->retired[(step - segment->window_steps) % WINDOW_STEPS];
    uint64_t retired = pmu->clock;
    Waits waits = {0};

    /* What the front end lost before a wait for the window has cost nothing. */
    if (detail & DETAIL_SLOTS && has_room > pipeline->issue) {
        pipeline->owed_to_latency = pipeline->owed_to_bandwidth = 0;
    }
    pipeline->issue = MAX(pipeline->issue, has_room);

    uint64_t resolved = run_operations(pmu, segment, &retired, &waits, detail);
    uint64_t clock = MAX(retired + segment->slots, ports_done(pipeline, segment));

    if (detail & DETAIL_SLOTS) {
        waits.in_all = clock - segment->slots - pmu->clock;
        waits.ports = clock - segment->slots - retired;
        enter_slots(pmu, segment, waits);
    }
    for (unsigned i = 0; i <= MAX_SEGMENT_INSTRUCTIONS / WINDOW_STEP; i++) {
        pipeline->retired[(step + i) % WINDOW_STEPS] = clock;
    }
    pmu->clock = clock;
    pipeline->issue += segment->slots;
    pipeline->next_slot += segment->slots;
    redirect(pmu, ending, resolved, detail);
}

static void __attribute__((noinline)) run_any(Pmu *pmu, const Segment *segment, Ending ending)
{
    if (segment->serialising_cycles) {
        pipeline_drain(pmu);
    }
    uint64_t end = pmu->clock + segment->serialising_cycles * pmu->core->width;

    run(pmu, segment, ending, pmu->detail);
    if (segment->serialising_cycles) {
        pmu->pipeline.fetch = pmu->pipeline.issue = pmu->clock = MAX(pmu->clock, end);
    }
}

void pipeline_run(Pmu *pmu, const Segment *segment, Ending ending)
{
    if (likely(pmu->detail == DETAIL_TIME && !segment->serialising_cycles)) {
        run(pmu, segment, ending, DETAIL_TIME);
    } else {
        run_any(pmu, segment, ending);
    }
}
