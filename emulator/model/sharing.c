/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What CPUs do to each other: a store that is counted takes its line from the others' caches.
 *
 * Where one thread of the host runs them all, they take turns of equal modelled time, so neither
 * the host's scheduler nor its load decides how often a line moves.
 */
#include "qemu/osdep.h"

#include "hw/boards.h"
#include "system/cpu-timers.h"

#include "pmu.h"

#define DIRECTORY_LINES (1 << 18)

/* Changing CPUs is slow, so turns are shortest when a line has just moved, and then grow. In
 * cycles. */
#define SHORTEST_TURN 60
#define LONGEST_TURN  2000
#define TURN_GROWTH   8 /* by this fraction each time */

/* How often a CPU that counts alone looks for company. */
#define LONELY_TURN 20000

/* The lines that were stored to last. CPUs whose indices differ by 64 share a bit. */
static struct {
    uint64_t line;
    uint64_t outdated; /* a bit for each CPU that has not used the line since */
} directory[DIRECTORY_LINES];

static uint64_t next_turn_cycles = SHORTEST_TURN;

/* A CPU's pace is the cycles for which it has counted, and it never stays behind this for long. */
static uint64_t foremost_pace;

bool sharing_has_company(void)
{
    return current_machine->smp.cpus > 1;
}

/* With -icount, QEMU deals out the turns itself, and with a thread for each CPU, the host does. */
bool sharing_has_turns(void)
{
    return sharing_has_company() && !icount_enabled() && !qemu_tcg_mttcg_enabled();
}

void sharing_forget_lines(void)
{
    if (sharing_has_company()) {
        memset(directory, 0, sizeof(directory));
    }
}

bool sharing_loses_line(Pmu *pmu, uint64_t line, bool is_store)
{
    typeof(directory[0]) *entry = &directory[line % DIRECTORY_LINES];
    uint64_t own = BIT_ULL(CPU(pmu_cpu(pmu))->cpu_index % 64);
    bool is_lost =
        entry->line == line && (is_store ? entry->outdated != ~own : (entry->outdated & own) != 0);

    if (is_store) {
        entry->line = line;
        entry->outdated = ~own;
    } else if (is_lost) {
        entry->outdated &= ~own;
    }
    if (is_lost) {
        next_turn_cycles = SHORTEST_TURN;
    }
    return is_lost;
}

static bool runs_alone(Pmu *pmu)
{
    CPUState *other;

    CPU_FOREACH(other)
    {
        if (other != CPU(pmu_cpu(pmu)) && (!other->halted || cpu_has_work(other))) {
            return false;
        }
    }
    return true;
}

static bool takes_turns(Pmu *pmu)
{
    return sharing_has_turns() && (pmu->running_count || !runs_alone(pmu));
}

uint64_t sharing_catch_up(Pmu *pmu)
{
    uint64_t missed = MAX(foremost_pace, pmu->pace) - pmu->pace;

    pmu->pace += missed;
    return missed;
}

bool sharing_ends_turn(Pmu *pmu)
{
    if (pmu->clock < pmu->turn_ends_at || !sharing_has_turns()) {
        return false;
    }
    pmu->pace += pmu->turn_cycles;
    sharing_catch_up(pmu);
    foremost_pace = pmu->pace;

    pmu->turn_cycles = runs_alone(pmu) ? LONELY_TURN : next_turn_cycles;
    pmu->turn_ends_at = pmu->clock + pmu->turn_cycles * pmu->core->width;
    next_turn_cycles = MIN(next_turn_cycles + next_turn_cycles / TURN_GROWTH, LONGEST_TURN);
    return true;
}

uint64_t sharing_quiet_slots(Pmu *pmu)
{
    if (!takes_turns(pmu)) {
        return UINT64_MAX;
    }
    return pmu->turn_ends_at > pmu->clock ? (pmu->turn_ends_at - pmu->clock + 1) / 2 : 1;
}
