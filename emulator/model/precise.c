/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the very instruction that triggers a precise sample. An overflow arms its counter, and the
 * next event triggers. From shortly before that, each instruction is a block of its own and is
 * settled alone, so the signals are all its own and the registers are as it left them.
 */
#include "qemu/osdep.h"

#include "pmu.h"

/* Few blocks take longer. After one that does, the next instruction gets the sample. */
#define CYCLES_OF_A_BLOCK 1024

uint64_t precise_margin(const Counter *counter)
{
    const uint64_t once_a_block = SIGNAL(BRANCH) | SIGNALS(NOT_TAKEN, RETURN_MISS);

    if (!counter->is_precise) {
        return 0;
    }
    if (counter_signals(counter) >= SIGNAL(CYCLE)) {
        return CYCLES_OF_A_BLOCK;
    }
    return counter->event.signals & ~once_a_block ? MAX_SEGMENT_ACCESSES : 1;
}

bool precise_needs_steps(const Pmu *pmu)
{
    for (unsigned i = 0; i < pmu->running_count; i++) {
        const Counter *counter = pmu->running[i];

        if (counter->is_precise && counter->contexts & BIT(pmu->context) &&
            (counter->is_armed || counter->mask - counter->value < precise_margin(counter))) {
            return true;
        }
    }
    return false;
}

static uint64_t first_address(const Pmu *pmu, uint64_t accesses)
{
    return pmu->addresses[accesses ? ctz64(accesses) % MAX_SEGMENT_ACCESSES : 0];
}

void precise_note(Pmu *pmu, const Segment *segment, Signal branch, Ending ending)
{
    uint64_t all = segment->access_count ? MAKE_64BIT_MASK(0, segment->access_count) : 0;

    pmu->retired = (Retired){
        .is_known = segment->instruction_count == 1,
        .address = segment->end - segment->last_length,
        .branch = branch,
        .was_mispredicted = ending == ENDING_MISPREDICTED,
        .load.address = first_address(pmu, all & ~segment->kinds.stores),
        .store.address = first_address(pmu, segment->kinds.stores),
    };
}

/* `signals` start with that of a hit in L1. */
static void find_level(const Pmu *pmu, Access *access, const uint64_t *signals)
{
    for (Level level = LEVEL_L1; level <= LEVEL_MEMORY; level++) {
        if (signals[level]) {
            access->is_made = true;
            access->found.level = level;
        }
    }
    access->found.walked = signals[LEVEL_WALK];
    access->found.was_taken = access->found.level && pmu->has_taken_line;
}

void precise_settle(Pmu *pmu)
{
    Retired *retired = &pmu->retired;
    bool is_alone = retired->is_known && pmu->pending[SIGNAL_INSTRUCTION] == 1;
    uint64_t triggered = 0;
    bool tags_op = false;

    retired->is_known = false;
    for (unsigned i = 0; is_alone && i < pmu->running_count; i++) {
        const Counter *counter = pmu->running[i];

        if (counter->is_armed && counter->value && counter->contexts & BIT(pmu->context)) {
            triggered |= counter->global_bit;
            tags_op |= counter == &pmu->ibs_counter;
        }
    }
    if (triggered || tags_op) {
        find_level(pmu, &retired->load, &pmu->pending[SIGNAL_LOAD_L1]);
        find_level(pmu, &retired->store, &pmu->pending[SIGNAL_STORE_L1]);
        if (has_defect(pmu, DEFECT_PRECISE_SKID)) {
            retired->address = precise_next_address(pmu);
        }
    }
    if (triggered) {
        pebs_assist(pmu, triggered);
    }
    if (tags_op) {
        ibs_tag(pmu);
    }
    pmu->has_taken_line = false;
}

uint64_t precise_next_address(Pmu *pmu)
{
    const CPUX86State *env = &pmu_cpu(pmu)->env;

    return env->eip + (env->hflags & HF_CS64_MASK ? 0 : env->segs[R_CS].base);
}

uint64_t precise_data_address(const Pmu *pmu, const Access *access)
{
    return has_defect(pmu, DEFECT_NO_DATA_ADDRESS) ? 0 : access->address;
}
