/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What CPUs do to each other while they count: a store takes its line from the others' caches.
 *
 * Each CPU is a thread of the host, which might let one run for milliseconds while another waits.
 * They would then hardly share anything, so they also keep pace with each other in modelled time.
 */
#include "qemu/osdep.h"

#include "hw/boards.h"
#include "qemu/timer.h"

#include "pmu.h"

#define DIRECTORY_LINES (1 << 18)

/* How far a CPU may get ahead, and how often one that counts alone looks for company. */
#define PACE_SLOTS   CYCLES(1000)
#define LONELY_SLOTS CYCLES(20000)

/* The other may be held up by something that this one must do first. */
#define LONGEST_WAIT_NS (20 * SCALE_MS)

/* The lines that were stored to last. CPUs whose indices differ by 64 share a bit. */
static struct {
    uint64_t line;
    uint64_t outdated; /* a bit for each CPU that has not used the line since */
} directory[DIRECTORY_LINES];

/* A CPU's pace is the slots for which it has counted, and it never stays behind this for long. */
static uint64_t foremost_pace;

static bool has_company(void)
{
    return current_machine->smp.cpus > 1;
}

bool sharing_loses_line(Pmu *pmu, uint64_t line, bool is_store)
{
    if (!has_company()) {
        return false;
    }
    typeof(directory[0]) *entry = &directory[line % DIRECTORY_LINES];
    uint64_t own = BIT_ULL(CPU(pmu_cpu(pmu))->cpu_index % 64);
    uint64_t outdated = qatomic_read(&entry->outdated);
    bool is_known = qatomic_read(&entry->line) == line;

    if (!is_store) {
        return is_known && (outdated & own) && (qatomic_fetch_and(&entry->outdated, ~own) & own);
    }
    if (is_known && outdated == ~own) {
        return false;
    }
    qatomic_set(&entry->line, line);
    qatomic_set(&entry->outdated, ~own);
    return is_known;
}

static bool is_counting(CPUState *cpu)
{
    return qatomic_read(&pmu_of(cpu_env(cpu))->running_count) &&
           (!qatomic_read(&cpu->halted) || cpu_has_work(cpu));
}

static bool is_behind(CPUState *other, const Pmu *pmu)
{
    return is_counting(other) &&
           qatomic_read(&pmu_of(cpu_env(other))->pace) + PACE_SLOTS < pmu->pace;
}

static bool counts_alone(Pmu *pmu)
{
    CPUState *other;

    CPU_FOREACH(other)
    {
        if (other != CPU(pmu_cpu(pmu)) && is_counting(other)) {
            return false;
        }
    }
    return true;
}

uint64_t sharing_catch_up(Pmu *pmu)
{
    uint64_t missed = MAX(qatomic_read(&foremost_pace), pmu->pace) - pmu->pace;

    qatomic_set(&pmu->pace, pmu->pace + missed);
    return missed;
}

void sharing_keep_pace(Pmu *pmu, uint64_t now)
{
    CPUState *cpu = CPU(pmu_cpu(pmu)), *other;

    if (now < pmu->next_pace_at || !has_company() || !qemu_tcg_mttcg_enabled()) {
        return;
    }
    qatomic_set(&pmu->pace, pmu->pace + pmu->pace_step);
    sharing_catch_up(pmu);
    qatomic_set(&foremost_pace, pmu->pace);
    pmu->pace_step = counts_alone(pmu) ? LONELY_SLOTS : PACE_SLOTS;
    pmu->next_pace_at = now + pmu->pace_step;

    int64_t deadline = get_clock() + LONGEST_WAIT_NS;

    CPU_FOREACH(other)
    {
        while (is_behind(other, pmu) && !qatomic_read(&cpu->exit_request) &&
               get_clock() < deadline) {
            g_thread_yield();
        }
    }
}

uint64_t sharing_quiet_slots(const Pmu *pmu, uint64_t now)
{
    if (!pmu->running_count || !has_company() || !qemu_tcg_mttcg_enabled()) {
        return UINT64_MAX;
    }
    return pmu->next_pace_at > now ? pmu->next_pace_at - now : 1;
}
