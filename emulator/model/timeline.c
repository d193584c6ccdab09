/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns what translated code has added up into cycles, counts and interrupts. */
#include "qemu/osdep.h"

#include "exec/cpu-common.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"

#include "helpers.h"
#include "hooks.h"
#include "pmu.h"

/* So that the branches' part of a budget never runs over into the instructions'. */
#define LARGEST_BUDGET (BUDGET_INSTRUCTION / 2)

#define CLEAR_CYCLES 20

/* What plain blocks have taken off the budgets, as instructions and branches together. */
static uint64_t spent(const Pmu *pmu)
{
    uint64_t sum = 0;

    for (Context context = 0; context < CONTEXT_COUNT; context++) {
        sum += pmu->granted[context] - qatomic_read(&pmu->budget[context]);
    }
    return sum;
}

uint64_t timeline_instructions(const Pmu *pmu)
{
    return qatomic_read(&pmu->instructions) + spent(pmu) / BUDGET_INSTRUCTION;
}

static void collect_budgets(Pmu *pmu)
{
    uint64_t work = spent(pmu);

    memcpy(pmu->granted, pmu->budget, sizeof(pmu->granted));
    pmu->instructions += work / BUDGET_INSTRUCTION;
    pmu->pending[SIGNAL_BRANCH] += work % BUDGET_INSTRUCTION;
    pmu->clock += rough_slots(pmu->core, work / BUDGET_INSTRUCTION, pmu->slow_cycles);
    pmu->slow_cycles = 0;
    if (work || !(pmu->detail & DETAIL_PIPELINE)) {
        pipeline_drain(pmu);
    }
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
    uint64_t slots = pmu->clock - pmu->settled_clock;
    uint64_t cycles = pmu->clock / pmu->core->width - pmu->settled_clock / pmu->core->width;
    uint64_t reference = pmu->reference_fraction + cycles * 100;

    signals[SIGNAL_INSTRUCTION] = pmu->instructions - pmu->settled_instructions;
    signals[SIGNAL_CYCLE] = cycles;
    signals[SIGNAL_REFERENCE_CYCLE] = reference / pmu->speed_percent;
    for (Signal signal = SIGNAL_SLOT_SIMPLE; signal < SIGNAL_SLOT_SERIALISING; signal++) {
        slots -= signals[signal];
    }
    signals[SIGNAL_SLOT_SERIALISING] = slots;

    pmu->reference_fraction = reference % pmu->speed_percent;
    pmu->settled_instructions = pmu->instructions;
    pmu->settled_clock = pmu->clock;
}

/* The interval belongs to the context in which it began: a change of context ends a block. */
static void settle(Pmu *pmu)
{
    collect_budgets(pmu);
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
    precise_settle(pmu);
    if (pmu->late_pmi_at && pmu->instructions >= pmu->late_pmi_at) {
        pmi_deliver(pmu);
    }
    memset(pmu->pending, 0, sizeof(pmu->pending));
    nmi_log_follow(pmu);
    timeline_rearm(pmu);
}

static unsigned detail_for(const Pmu *pmu, uint64_t signals)
{
    static const struct {
        uint64_t signals;
        unsigned detail;
    } needs[] = {
        {SIGNALS(NOT_TAKEN, FAR_BRANCH) | SIGNAL(LOAD_L1) | SIGNAL(STORE_L1) | SIGNAL(FETCH_L1),
         DETAIL_KINDS},
        {SIGNALS(CONDITIONAL_MISS, RETURN_MISS), DETAIL_PREDICTOR},
        {SIGNALS(LOAD_L1, PREFETCH_MEMORY), DETAIL_CACHES},
        {SIGNALS(CYCLE, REFERENCE_CYCLE), DETAIL_TIME},
        {SIGNAL(FUSED) | SIGNALS_SLOTS, DETAIL_TIME | DETAIL_SLOTS},
    };
    unsigned detail = pmu->nmi_log.phase == NMI_HANDLING ? DETAIL_NMI_LOG : 0;

    for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
        detail |= signals & needs[i].signals ? needs[i].detail : 0;
    }
    /* CPUs that share lines take turns by the time, so that must then be the pipeline's. */
    return pmu->has_company && detail & DETAIL_CACHES ? detail | DETAIL_TIME | DETAIL_SHARING
                                                      : detail;
}

/* In slots. No plain block takes less than one an instruction. */
static uint64_t quiet_slots(Pmu *pmu)
{
    uint64_t quiet = MIN(counters_quiet_slots(pmu), defects_quiet_slots(pmu));

    quiet = MIN(quiet, sharing_quiet_slots(pmu));
    if (pmu->late_pmi_at) {
        quiet = MIN(quiet, (pmu->late_pmi_at - pmu->instructions + 1) / 2);
    }
    if (pmu->detail & DETAIL_STEPS || pmu_cpu(pmu)->env.hflags & HF_PMU_STEPPED_MASK) {
        return 0;
    }
    return pmu->nmi_log.phase == NMI_IDLE ? quiet : 0;
}

/* A precise sample tells more of its instruction than the event. */
static uint64_t signals_wanted_by(const Pmu *pmu, const Counter *counter)
{
    uint64_t signals = counter_signals(counter) | (counter->is_precise ? SIGNAL(NOT_TAKEN) : 0);

    return counter == &pmu->ibs_counter ? signals | SIGNAL(LOAD_L1) | SIGNAL(CONDITIONAL_MISS)
                                        : signals;
}

void timeline_rearm(Pmu *pmu)
{
    CPUX86State *env = &pmu_cpu(pmu)->env;
    uint64_t wanted_here = 0, wanted_anywhere = 0;

    collect_budgets(pmu);
    pmu->context = context_of(env->hflags);
    pmu->observed = false;
    for (unsigned i = 0; i < pmu->running_count; i++) {
        const Counter *counter = pmu->running[i];
        uint64_t signals = signals_wanted_by(pmu, counter);

        wanted_anywhere |= signals;
        if (counter->contexts & BIT(pmu->context)) {
            wanted_here |= signals;
            pmu->observed = true;
        }
    }
    pmu->detail = detail_for(pmu, wanted_here) | (precise_needs_steps(pmu) ? DETAIL_STEPS : 0);
    if (lbr_is_enabled(pmu)) {
        wanted_anywhere |= SIGNAL(CONDITIONAL_MISS);
        pmu->detail |=
            DETAIL_BRANCH_RECORDS | (lbr_takes_ring(pmu, pmu->context) ? DETAIL_PREDICTOR : 0);
    }

    uint64_t quiet = quiet_slots(pmu);
    bool is_traced = wanted_anywhere >= SIGNAL(NOT_TAKEN) || pmu->nmi_log.phase != NMI_IDLE;

    /* A change of context matters only to a counter. */
    for (Context context = 0; context < CONTEXT_COUNT; context++) {
        bool is_quiet = context == pmu->context || !(pmu->running_count || is_traced);

        pmu->deadline[context] = is_quiet ? pmu->clock + quiet : 0;
        pmu->budget[context] = pmu->granted[context] =
            is_quiet ? MIN(quiet, LARGEST_BUDGET) * BUDGET_INSTRUCTION : 0;
    }
    env->hflags = is_traced ? env->hflags | HF_PMU_TRACED_MASK : env->hflags & ~HF_PMU_TRACED_MASK;
}

/*
 * Every measurement starts with an access that comes here. Dropping the fractions of cycles
 * makes its result independent of how long the guest ran before it.
 */
void timeline_serialise(Pmu *pmu)
{
    collect_budgets(pmu);
    pipeline_drain(pmu);
    pmu->clock = QEMU_ALIGN_UP(pmu->clock, pmu->core->width);
    pipeline_drain(pmu);
    settle(pmu);
    pmu->reference_fraction = 0;
    pmu->defect_state.stretch = 0;
}

void helper_pmu_deadline(CPUX86State *env)
{
    CPUState *cpu = env_cpu(env);
    uint32_t requests = cpu->interrupt_request, flags = env->hflags;

    collect_budgets(pmu_of(env));

    bool ends_turn = sharing_ends_turn(pmu_of(env));

    settle(pmu_of(env));
    if (ends_turn) {
        cpu->exception_index = EXCP_INTERRUPT;
    }
    env->hflags = pmu_of(env)->detail & DETAIL_STEPS ? env->hflags | HF_PMU_STEPPED_MASK
                                                     : env->hflags & ~HF_PMU_STEPPED_MASK;
    /* Nothing of the block has run yet, so another CPU, a new interrupt or another translation can
     * go ahead of it. */
    if (ends_turn || env->hflags != flags || (cpu->interrupt_request & ~requests)) {
        cpu_loop_exit(cpu);
    }
}

void pmu_unwind(CPUX86State *env, uint64_t start, uint64_t end, uint64_t word)
{
    Pmu *pmu = pmu_of(env);
    unsigned retired = FIELD_EX64(word, UNWIND, INSTRUCTIONS);

    trace_before_fault(pmu, start, end, FIELD_EX64(word, UNWIND, ACCESSES),
                       (const AccessKinds *)(FIELD_EX64(word, UNWIND, KINDS) * PACKING_UNIT));
    pmu->instructions += retired;
    pmu->pending[SIGNAL_CLEAR]++;
    pmu->pending[SIGNAL_SLOT_SIMPLE] += retired;
    pmu->pending[SIGNAL_SLOT_RECOVERY] += CLEAR_CYCLES * pmu->core->width;
    pmu->clock += retired + CLEAR_CYCLES * pmu->core->width;
    pipeline_drain(pmu);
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
        if (sharing_has_turns() && (!cpu->halted || cpu_has_work(cpu))) {
            Pmu *pmu = pmu_of(cpu_env(cpu));

            if (!pmu->running_count) {
                settle(pmu);
            }
        }
    }
}

/* A CPU that halts while it counts beside others has been away for their time, not the host's. */
void pmu_wake(CPUX86State *env)
{
    Pmu *pmu = pmu_of(env);
    uint64_t missed = pmu->running_count ? sharing_catch_up(pmu) : 0;

    if (missed) {
        pmu->tsc += missed * 100 / pmu->speed_percent;
    } else {
        add_real_time(pmu);
    }
    begin_turns();
}
