/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns what translated code has added up into cycles, counts and interrupts. */
#include "qemu/osdep.h"

#include "exec/cpu-common.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"

#include "helpers.h"
#include "hooks.h"
#include "pmu.h"

static uint64_t now(const Pmu *pmu)
{
    return pmu->issued + pmu->stalled;
}

static void add_real_time(Pmu *pmu)
{
    if (icount_enabled() && !CPU(pmu_cpu(pmu))->neg.can_do_io) {
        return; /* QEMU's clock cannot be read within a block then; the next call catches up */
    }
    int64_t now_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    pmu->tsc += muldiv64(now_ns - pmu->real_time_ns, pmu->core->tsc_khz, SCALE_MS);
    pmu->real_time_ns = now_ns;
}

/* Adds the signals that follow from the time and the instructions since the last call. */
static void derive_signals(Pmu *pmu)
{
    uint64_t *signals = pmu->pending;
    uint64_t instructions = pmu->instructions - pmu->settled_instructions;
    uint64_t slots = now(pmu) - pmu->settled_slots;
    uint64_t cycles = now(pmu) / SLOTS_PER_CYCLE - pmu->settled_slots / SLOTS_PER_CYCLE;
    uint64_t reference = pmu->reference_fraction + cycles * 100;

    signals[SIGNAL_INSTRUCTION] = instructions;
    signals[SIGNAL_CYCLE] = cycles;
    signals[SIGNAL_REFERENCE_CYCLE] = reference / pmu->speed_percent;
    signals[SIGNAL_SLOT_RETIRING] = instructions;
    signals[SIGNAL_SLOT_BACK_END] = slots - instructions - signals[SIGNAL_SLOT_FRONT_END] -
                                    signals[SIGNAL_SLOT_BAD_SPECULATION];

    pmu->reference_fraction = reference % pmu->speed_percent;
    pmu->settled_instructions = pmu->instructions;
    pmu->settled_slots = now(pmu);
}

/* The interval belongs to the context in which it began: a change of context ends a block. */
static void settle(Pmu *pmu)
{
    derive_signals(pmu);
    defects_disturb(pmu, pmu->pending);
    pmu->aperf += pmu->pending[SIGNAL_CYCLE];
    pmu->mperf += pmu->pending[SIGNAL_REFERENCE_CYCLE];
    if (pmu->tsc_is_modelled) {
        pmu->tsc += pmu->pending[SIGNAL_REFERENCE_CYCLE];
    } else {
        add_real_time(pmu);
    }

    if (counters_advance(pmu, pmu->pending)) {
        pmi_request(pmu);
    }
    if (pmu->late_pmi_at && pmu->instructions >= pmu->late_pmi_at) {
        pmi_deliver(pmu);
    }
    memset(pmu->pending, 0, sizeof(pmu->pending));
    nmi_log_follow(pmu);
    timeline_rearm(pmu);
}

void timeline_rearm(Pmu *pmu)
{
    CPUX86State *env = &pmu_cpu(pmu)->env;

    pmu->context = context_of(env->hflags);
    pmu->observed = false;
    for (unsigned i = 0; i < pmu->running_count; i++) {
        pmu->observed |= pmu->running[i]->contexts & BIT(pmu->context);
    }

    uint64_t quiet = MIN(counters_quiet_slots(pmu), defects_quiet_slots(pmu));

    quiet = MIN(quiet, sharing_quiet_slots(pmu, now(pmu)));
    if (pmu->late_pmi_at) {
        quiet = MIN(quiet, pmu->late_pmi_at - pmu->instructions);
    }
    if (pmu->nmi_log.phase != NMI_IDLE) {
        quiet = 0;
    }
    memset(pmu->deadline, 0, sizeof(pmu->deadline));
    pmu->deadline[pmu->context] = now(pmu) + quiet;

    if (pmu->running_count || pmu->late_pmi_at || pmu->nmi_log.phase != NMI_IDLE ||
        has_defect(pmu, DEFECT_SHARED_CPUS) || sharing_takes_turns(pmu)) {
        env->hflags |= HF_PMU_WATCHED_MASK;
    } else {
        env->hflags &= ~HF_PMU_WATCHED_MASK;
    }
}

/*
 * Every measurement starts with an access that comes here. Dropping the fractions of cycles and
 * the branch history makes its result independent of how long the guest ran before it.
 */
void timeline_serialise(Pmu *pmu)
{
    pmu->stalled += ROUND_UP(now(pmu), SLOTS_PER_CYCLE) - now(pmu);
    settle(pmu);
    pmu->reference_fraction = 0;
    pmu->defect_state.stretch = 0;
    predictor_forget_history(pmu);
}

void helper_pmu_deadline(CPUX86State *env)
{
    CPUState *cpu = env_cpu(env);
    uint32_t requests = cpu->interrupt_request;
    bool ends_turn = sharing_ends_turn(pmu_of(env), now(pmu_of(env)));

    settle(pmu_of(env));
    if (ends_turn) {
        cpu->exception_index = EXCP_INTERRUPT;
    }
    /* Nothing of the block has run yet, so another CPU or a new interrupt can go ahead of it. */
    if (ends_turn || (cpu->interrupt_request & ~requests)) {
        cpu_loop_exit(cpu);
    }
}

uint64_t pmu_rdtsc(CPUX86State *env)
{
    timeline_serialise(pmu_of(env));
    return pmu_of(env)->tsc;
}

void pmu_halt(CPUX86State *env)
{
    Pmu *pmu = pmu_of(env);

    settle(pmu);
    if (pmu->late_pmi_at) {
        pmi_deliver(pmu);
    }
    pmu->real_time_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/* One that ran alone must now leave room for the others. */
static void begin_turns(void)
{
    CPUState *cpu;

    CPU_FOREACH(cpu)
    {
        if (sharing_has_turns() && !(cpu_env(cpu)->hflags & HF_PMU_WATCHED_MASK) &&
            (!cpu->halted || cpu_has_work(cpu))) {
            settle(pmu_of(cpu_env(cpu)));
        }
    }
}

/* A CPU that halts while it counts beside others has been away for their time, not the host's. */
void pmu_wake(CPUX86State *env)
{
    Pmu *pmu = pmu_of(env);
    uint64_t missed = pmu->running_count ? sharing_catch_up(pmu) : 0;

    if (missed) {
        pmu->tsc += missed / SLOTS_PER_CYCLE * 100 / pmu->speed_percent;
    } else {
        add_real_time(pmu);
    }
    begin_turns();
}
