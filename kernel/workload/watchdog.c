#include "kernel/workload/watchdog.h"

#include "arch/alarm.h"
#include "arch/guard.h"
#include "kernel/log/log.h"

static const struct guard *watched;

uint64_t watchdog_prepare(uint64_t microseconds)
{
    if (!microseconds || alarm_available())
        return microseconds;
    log_note("--limit cannot be kept: no HPET and I/O APIC here can send CPU %u an NMI",
             cpu_current()->index);
    return 0;
}

static bool on_nmi(struct trap_frame *frame)
{
    if (!alarm_due() || cpu_current()->guard != watched || !guard_abandon(frame))
        return false;
    /* The alarm would ring again at once, and replace the place where the code was stopped. */
    alarm_cancel();
    return true;
}

void watchdog_start(uint64_t microseconds, bool among_nmis)
{
    watched = cpu_current()->guard;
    traps_set_nmi_handler(on_nmi);
    alarm_set(microseconds, among_nmis);
}

void watchdog_stop(void)
{
    alarm_cancel();
    traps_set_nmi_handler(NULL);
    watched = NULL;
}
