#include "arch/nap.h"

#include "arch/apic.h"
#include "arch/traps.h"

#define DIVIDE_BY_1 0xb

/* The timer runs at 1 GHz under KVM, and at 19.2 MHz on the slowest crystal. */
#define NAP_TICKS 1000000

void nap(void)
{
    if (!apic_present())
        return;
    apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_1);
    apic_write(APIC_LVT_TIMER, VECTOR_WAKE);
    apic_write(APIC_TIMER_INITIAL, NAP_TICKS);
    wait_for_interrupt();
    apic_write(APIC_TIMER_INITIAL, 0);
    apic_write(APIC_LVT_TIMER, APIC_MASKED | VECTOR_SPURIOUS);
}
