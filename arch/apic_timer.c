#include "arch/apic_timer.h"

#include "arch/apic.h"
#include "arch/traps.h"
#include "arch/tsc.h"

#define DIVIDE_BY_1    0xb
#define TIMER_PERIODIC BIT(17)

/* The timer runs at 1 GHz under KVM, and at 19.2 MHz on the slowest crystal. */
#define NAP_TICKS 1000000

#define CALIBRATION_US    200
#define CALIBRATION_TRIES 3

static void start_timer(uint32_t entry, uint32_t counts)
{
    apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_1);
    apic_write(APIC_LVT_TIMER, entry);
    apic_write(APIC_TIMER_INITIAL, counts);
}

/* A stall can only make a try's rate too high. */
static uint64_t measure_counts_per_us(void)
{
    uint64_t lowest = UINT64_MAX;

    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        start_timer(APIC_MASKED | VECTOR_TICK, UINT32_MAX);
        uint64_t elapsed = delay_by_acpi_timer(CALIBRATION_US);

        lowest = min_u64(lowest, (UINT32_MAX - apic_read(APIC_TIMER_CURRENT)) / elapsed);
    }
    return lowest;
}

void ticks_start(uint64_t microseconds)
{
    static uint64_t counts_per_us;

    if (!counts_per_us)
        counts_per_us = measure_counts_per_us();
    start_timer(TIMER_PERIODIC | VECTOR_TICK, microseconds * counts_per_us);
}

void ticks_stop(void)
{
    apic_write(APIC_TIMER_INITIAL, 0);
    apic_write(APIC_LVT_TIMER, APIC_MASKED | VECTOR_SPURIOUS);
}

void nap(void)
{
    if (!apic_present())
        return;
    start_timer(VECTOR_WAKE, NAP_TICKS);
    wait_for_interrupt();
    ticks_stop();
}
