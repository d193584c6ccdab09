#include "kernel/workload/linux/run/ticks.h"

#include "arch/apic.h"
#include "arch/apic_timer.h"
#include "kernel/workload/linux/run/clock.h"
#include "kernel/workload/linux/run/cpus.h"

void ticks_begin_run(bool always)
{
    cpu_current()->ticks = 0;
    this_thread->program.always_ticks = always;
    ticks_want(false);
}

void ticks_want(bool for_now)
{
    struct program_cpu *cpu = &this_thread->program;
    bool is_wanted = for_now || cpu->always_ticks;

    if (is_wanted == cpu->is_ticking || !apic_present())
        return;
    cpu->is_ticking = is_wanted;
    if (is_wanted)
        ticks_start(TICK_US);
    else
        ticks_stop();
}

void ticks_pass_time(void)
{
    uint64_t ticks = __atomic_exchange_n(&cpu_current()->ticks, 0, __ATOMIC_RELAXED);

    if (timers_are_set())
        clock_nudge(ticks * TICK_US * 1000 / cpus_count());
}
