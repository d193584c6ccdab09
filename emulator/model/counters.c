/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters themselves: when they run, threshold logic, and overflow. */
#include "qemu/osdep.h"

#include "pmu.h"

#define NARROW_WIDTH                 40
#define TIME_SLICE_MS                4
#define DEAD_COUNTER                 1
#define TSX_COUNTER                  3
#define CPUID_7_EDX_RTM_ALWAYS_ABORT BIT(11)
#define CPUID_7_EDX_TSX_FORCE_ABORT  BIT(13)

#define KERNEL_CONTEXTS (BIT(CONTEXT_KERNEL) | BIT(CONTEXT_GUEST_KERNEL) | BIT(CONTEXT_SMM))
#define USER_CONTEXTS   (BIT(CONTEXT_USER) | BIT(CONTEXT_GUEST_USER))
#define GUEST_CONTEXTS  (BIT(CONTEXT_GUEST_KERNEL) | BIT(CONTEXT_GUEST_USER))

/* Far enough to be rare, near enough that no sum of slots wraps. */
#define LONGEST_QUIET BIT_ULL(40)

static Counter new_counter(const Pmu *pmu, unsigned width, unsigned global_bit)
{
    if (has_defect(pmu, DEFECT_NARROW)) {
        width = MIN(width, NARROW_WIDTH);
    }
    return (Counter){.mask = MAKE_64BIT_MASK(0, width), .global_bit = BIT_ULL(global_bit)};
}

/* What some servers' firmware leaves behind: cycle counters, running in all rings. */
static void start_firmware_counters(Pmu *pmu)
{
    if ((pmu->core->fixed & 6) == 6) {
        pmu->fixed_control = 0x330;
        pmu->global_control |= pmu->fixed[1].global_bit | pmu->fixed[2].global_bit;
    } else {
        pmu->general[0].selector =
            SELECT_ENABLE | SELECT_OS | SELECT_USR | (core_is_amd(pmu->core) ? 0x76 : 0x3c);
    }
}

void counters_reset(Pmu *pmu)
{
    for (unsigned i = 0; i < MAX_GENERAL; i++) {
        pmu->general[i] = new_counter(pmu, pmu->core->general_width, i);
    }
    for (unsigned i = 0; i < MAX_FIXED; i++) {
        pmu->fixed[i] = new_counter(pmu, pmu->core->fixed_width, FIRST_FIXED_BIT + i);
    }
    for (unsigned i = 0; i < L3_COUNTERS; i++) {
        pmu->l3[i] = (Counter){.mask = MAKE_64BIT_MASK(0, pmu->core->general_width)};
    }
    pmu->ibs_counter = (Counter){.mask = UINT32_MAX, .is_precise = true};
    pmu->pebs = (Pebs){0};
    pmu->lbr = (Lbr){0};
    memset(pmu->ibs.registers, 0, sizeof(pmu->ibs.registers));
    memset(pmu->topdown, 0, sizeof(pmu->topdown));
    pmu->fixed_control = pmu->global_status = 0;
    pmu->global_control = pmu->core->general;
    if (has_defect(pmu, DEFECT_FIRMWARE_OWNED)) {
        start_firmware_counters(pmu);
    }
    counters_reprogram(pmu);
}

static unsigned selected_contexts(const Pmu *pmu, uint64_t selector)
{
    if (has_defect(pmu, DEFECT_IGNORE_RINGS)) {
        selector |= SELECT_OS | SELECT_USR;
    }
    if (has_defect(pmu, DEFECT_RINGS_SWAPPED) &&
        !(selector & SELECT_OS) != !(selector & SELECT_USR)) {
        selector ^= SELECT_OS | SELECT_USR;
    }
    unsigned contexts =
        (selector & SELECT_OS ? KERNEL_CONTEXTS : 0) | (selector & SELECT_USR ? USER_CONTEXTS : 0);

    if (core_is_amd(pmu->core)) {
        uint64_t only = selector & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY);

        if (only == SELECT_GUEST_ONLY) {
            contexts &= GUEST_CONTEXTS;
        } else if (only == SELECT_HOST_ONLY) {
            contexts &= ~GUEST_CONTEXTS;
        }
    }
    if (pmu->settings[SETTING_DEBUGCTL] & DEBUGCTL_FREEZE_IN_SMM) {
        contexts &= ~BIT(CONTEXT_SMM);
    }
    return contexts;
}

static uint64_t fixed_selector(const Pmu *pmu, unsigned index)
{
    unsigned control = extract64(pmu->fixed_control, 4 * index, 4);

    return (control & FIXED_OS ? SELECT_ENABLE | SELECT_OS : 0) |
           (control & FIXED_USR ? SELECT_ENABLE | SELECT_USR : 0) |
           (control & FIXED_INT ? SELECT_INT : 0) |
           (pmu->fixed_control & FIXED_ADAPTIVE << 4 * index ? SELECT_ADAPTIVE : 0);
}

static bool general_counter_works(const Pmu *pmu, unsigned index)
{
    uint32_t tsx = core_leaf(pmu->core, 7, 0).edx &
                   (CPUID_7_EDX_TSX_FORCE_ABORT | CPUID_7_EDX_RTM_ALWAYS_ABORT);

    if (index == TSX_COUNTER && tsx == CPUID_7_EDX_TSX_FORCE_ABORT) {
        return pmu->settings[SETTING_TSX_FORCE_ABORT] & 1;
    }
    return index != DEAD_COUNTER || !has_defect(pmu, DEFECT_DEAD_COUNTER);
}

static bool is_enabled(const Pmu *pmu, const Counter *counter)
{
    return (counter->selector & SELECT_ENABLE) &&
           (counter->global_bit & pmu->global_control & counters_present(pmu));
}

static unsigned threshold_of(const Counter *counter)
{
    return extract64(counter->selector, 24, 8);
}

/* The most events that a cycle can have. */
static unsigned peak_of(const Event *event, unsigned width)
{
    return event->signals & (SIGNAL(INSTRUCTION) | SIGNALS_SLOTS) ? width : 1;
}

/* Fewer events than there can ever be: PEBS counts cycles like this. */
static bool counts_every_cycle(const Pmu *pmu, const Counter *counter, const Event *event)
{
    return (counter->selector & (SELECT_INVERT | SELECT_EDGE | SELECT_EQUAL)) == SELECT_INVERT &&
           event->signals && threshold_of(counter) > peak_of(event, pmu->core->width);
}

/* For those that have no ring filter and no place in the global registers. */
static void run_apart(Pmu *pmu, Counter *counter, Event event)
{
    counter->event = event;
    counter->contexts = KERNEL_CONTEXTS | USER_CONTEXTS;
    pmu->running[pmu->running_count++] = counter;
}

static void run(Pmu *pmu, Counter *counter, Event event)
{
    if (pmu->running_count >= defect_number(pmu, DEFECT_FEW_COUNTERS, UINT64_MAX)) {
        return;
    }
    counter->event = counts_every_cycle(pmu, counter, &event)
                         ? (Event){SIGNAL(CYCLE), .includes_threshold = true}
                         : event;
    counter->is_precise = pebs_records(pmu, counter);
    counter->is_armed &= counter->is_precise;
    counter->contexts = selected_contexts(pmu, counter->selector);
    pmu->running[pmu->running_count++] = counter;
}

void counters_reprogram(Pmu *pmu)
{
    pmu->running_count = 0;
    if (has_defect(pmu, DEFECT_COUNTS_ZERO) || (pmu->global_status & STATUS_COUNTERS_FROZEN)) {
        return;
    }
    for (unsigned i = 0; i < MAX_GENERAL; i++) {
        Counter *counter = &pmu->general[i];

        if (is_enabled(pmu, counter) && general_counter_works(pmu, i)) {
            run(pmu, counter, defects_alter_event(pmu, i, counter->selector));
        }
    }
    for (unsigned i = 0; i < MAX_FIXED; i++) {
        Counter *counter = &pmu->fixed[i];

        counter->selector = fixed_selector(pmu, i);
        if (is_enabled(pmu, counter)) {
            run(pmu, counter, event_of_fixed_counter(i));
        }
    }
    for (Counter *counter = pmu->l3; counter < pmu->l3 + L3_COUNTERS; counter++) {
        if (counter->selector & SELECT_ENABLE) {
            run_apart(pmu, counter, event_of_l3_selector(pmu, counter->selector));
        }
    }
    if (ibs_event(pmu).signals) {
        run_apart(pmu, &pmu->ibs_counter, ibs_event(pmu));
    }
}

uint64_t counters_running(const Pmu *pmu)
{
    uint64_t bits = 0;

    for (unsigned i = 0; i < pmu->running_count; i++) {
        bits |= pmu->running[i]->global_bit;
    }
    return bits;
}

void counter_write(Counter *counter, uint64_t value)
{
    counter->value = counter->written = value & counter->mask;
    counter->remainder = 0;
    counter->backlog = 0;
    counter->asserted = counter->is_armed = false;
}

static bool uses_threshold(const Counter *counter)
{
    return (threshold_of(counter) || (counter->selector & SELECT_EDGE)) &&
           !counter->event.includes_threshold;
}

uint64_t counter_signals(const Counter *counter)
{
    return counter->event.signals | (uses_threshold(counter) ? SIGNAL(CYCLE) : 0);
}

/* What the counter gains over `cycles` cycles that each have `events` events. */
static uint64_t compare_cycles(Counter *counter, uint64_t cycles, uint64_t events)
{
    unsigned threshold = threshold_of(counter);
    bool was_asserted = counter->asserted;

    if (cycles == 0) {
        return 0;
    }
    if (threshold == 0) {
        counter->asserted = events > 0; /* the invert flag is ignored without a threshold */
    } else {
        bool met = counter->selector & SELECT_EQUAL ? events == threshold : events >= threshold;

        counter->asserted = counter->selector & SELECT_INVERT ? !met : met;
    }
    if (counter->selector & SELECT_EDGE) {
        return counter->asserted && !was_asserted;
    }
    return counter->asserted ? cycles : 0;
}

/* An interval is one block long here. Its events come first, as densely as the core allows. */
static uint64_t apply_threshold(Counter *counter, uint64_t events, uint64_t cycles, unsigned width)
{
    uint64_t peak = peak_of(&counter->event, width);
    uint64_t waiting = counter->backlog + events;
    uint64_t full_cycles = MIN(waiting / peak, cycles);
    uint64_t gain = compare_cycles(counter, full_cycles, peak);

    counter->backlog = waiting - full_cycles * peak;
    if (full_cycles < cycles) {
        gain += compare_cycles(counter, 1, counter->backlog);
        gain += compare_cycles(counter, cycles - full_cycles - 1, 0);
        counter->backlog = 0;
    }
    return gain;
}

static uint64_t gain_of(Counter *counter, const uint64_t *signals, unsigned width)
{
    uint64_t events = sum_of_signals(signals, counter->event.signals);

    if (counter->event.divisor > 1) {
        events = events * MAX(counter->event.multiplier, 1) + counter->remainder;
        counter->remainder = events % counter->event.divisor;
        events /= counter->event.divisor;
    }
    return uses_threshold(counter) ? apply_threshold(counter, events, signals[SIGNAL_CYCLE], width)
                                   : events;
}

static bool has_lost_its_turn(const Pmu *pmu, const Counter *counter)
{
    return has_defect(pmu, DEFECT_TIME_SHARE) && counter == pmu->general &&
           pmu->running_count > 1 && pmu->mperf / pmu->core->tsc_khz / TIME_SLICE_MS % 2;
}

bool counters_advance(Pmu *pmu, const uint64_t *signals)
{
    bool interrupt = false;

    for (unsigned i = 0; i < pmu->running_count; i++) {
        Counter *counter = pmu->running[i];

        if (!(counter->contexts & BIT(pmu->context)) || has_lost_its_turn(pmu, counter)) {
            continue;
        }
        uint64_t gain = gain_of(counter, signals, pmu->core->width);
        uint64_t room = counter->mask - counter->value;

        if (has_defect(pmu, DEFECT_SATURATES)) {
            gain = MIN(gain, room);
        }
        if (gain + defect_number(pmu, DEFECT_OVERFLOW_EARLY, 0) > room) {
            pmu->global_status |= counter->global_bit;
        }
        if (gain > room) {
            interrupt |= !!(counter->selector & SELECT_INT);
            counter->is_armed = counter->is_precise;
        }
        counter->value = (counter->value + gain) & counter->mask;
        if (counter == &pmu->fixed[SLOTS_COUNTER]) {
            topdown_advance(pmu, signals);
        }
    }
    return interrupt;
}

/* No signal occurs more often than twice a slot, and a cycle takes several. */
static uint64_t slots_before_overflow(const Counter *counter, unsigned width)
{
    uint64_t room = MIN(counter->mask - counter->value, LONGEST_QUIET);
    bool is_clock = counter->event.signals & SIGNAL(CYCLE);

    room -= MIN(room, precise_margin(counter));
    return (is_clock ? room * width : room / 2) + 1;
}

uint64_t counters_quiet_slots(const Pmu *pmu)
{
    uint64_t quiet = LONGEST_QUIET;

    for (unsigned i = 0; i < pmu->running_count; i++) {
        const Counter *counter = pmu->running[i];

        if (!(counter->contexts & BIT(pmu->context))) {
            continue;
        }
        if (uses_threshold(counter)) {
            return 1;
        }
        if (counter->selector & SELECT_INT || counter->is_precise) {
            quiet = MIN(quiet, slots_before_overflow(counter, pmu->core->width));
        }
    }
    return quiet;
}
