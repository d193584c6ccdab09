/* Registers as in Intel's HPET specification 1.0a and the 82093AA I/O APIC data sheet. */
#include "arch/alarm.h"

#include "arch/acpi.h"
#include "arch/apic.h"
#include "arch/paging.h"
#include "arch/tsc.h"

/* Indices of 32-bit registers; the timer's are those of timer 0. */
enum hpet_register {
    HPET_CAPABILITIES = 0x000 / 4,
    HPET_PERIOD_FS = 0x004 / 4,
    HPET_CONFIGURATION = 0x010 / 4,
    HPET_COUNTER = 0x0f0 / 4,
    TIMER_CONFIGURATION = 0x100 / 4,
    TIMER_COMPARATOR = 0x108 / 4,
};

#define HPET_LEGACY_CAPABLE    BIT(15)
#define HPET_ENABLE            BIT(0)
#define HPET_LEGACY_ROUTE      BIT(1)
#define HPET_LONGEST_PERIOD_FS 100000000
#define TIMER_INTERRUPT_ENABLE BIT(2)
#define TIMER_PERIODIC         BIT(3)
#define TIMER_PERIODIC_CAPABLE BIT(4)
#define TIMER_SET_VALUE        BIT(6)
#define TIMER_32_BIT           BIT(8)

/* The legacy route takes timer 0 to this input on every chipset, and cuts the PIT off from it. */
#define LEGACY_INPUT 2

#define IOAPIC_SELECT      (0x00 / 4)
#define IOAPIC_WINDOW      (0x10 / 4)
#define IOAPIC_REDIRECTION (0x10 + 2 * LEGACY_INPUT)
#define LARGEST_APIC_ID    0xfe

#define LONGEST_STEP  BIT(31)
#define SHORTEST_STEP 1000  /* ticks: a comparator that is set too close is missed */
#define REPEAT_STEP   20011 /* ticks: a millisecond or so */
#define TRIAL_US      2000
#define TRIAL_WAIT_US 2000000

static volatile uint32_t *hpet, *ioapic;
static bool taken, works, repeats;

/* Firmware may get its tick from this very timer, or from the PIT that the legacy route cuts off.
 */
static struct {
    uint32_t configuration, timer_configuration, redirection[2];
} firmware;

static struct {
    bool set;
    uint32_t last_reading;
    uint64_t ticks_left;
} alarm;

static void write_ioapic(uint32_t index, uint32_t value)
{
    ioapic[IOAPIC_SELECT] = index;
    ioapic[IOAPIC_WINDOW] = value;
}

static uint32_t read_ioapic(uint32_t index)
{
    ioapic[IOAPIC_SELECT] = index;
    return ioapic[IOAPIC_WINDOW];
}

/* In periodic mode the first write sets the time and the second the period, with a pause between
 * them as in Linux's hpet_clkevt_set_state_periodic(). Linux also stops the counter meanwhile,
 * which would lose time here, so the mode is used only once it has been seen to work. */
static void set_comparator(void)
{
    hpet[TIMER_CONFIGURATION] =
        TIMER_32_BIT | TIMER_INTERRUPT_ENABLE | (repeats ? TIMER_PERIODIC | TIMER_SET_VALUE : 0);
    hpet[TIMER_COMPARATOR] =
        hpet[HPET_COUNTER] + min_u64(max_u64(alarm.ticks_left, SHORTEST_STEP), LONGEST_STEP);
    if (repeats) {
        delay_us(1);
        hpet[TIMER_COMPARATOR] = REPEAT_STEP;
    }
}

void alarm_set(uint64_t microseconds)
{
    alarm.ticks_left = (uint128_t)microseconds * 1000000000 / hpet[HPET_PERIOD_FS];
    alarm.last_reading = hpet[HPET_COUNTER];
    write_ioapic(IOAPIC_REDIRECTION + 1, cpu_current()->apic_id << 24);
    write_ioapic(IOAPIC_REDIRECTION, APIC_DELIVER_NMI);
    /* Park the comparator behind the counter, so that it cannot match before it is set. */
    hpet[TIMER_COMPARATOR] = alarm.last_reading - 1;
    __atomic_store_n(&alarm.set, true, __ATOMIC_SEQ_CST);
    set_comparator();
}

void alarm_cancel(void)
{
    __atomic_store_n(&alarm.set, false, __ATOMIC_SEQ_CST);
    hpet[TIMER_CONFIGURATION] = TIMER_32_BIT;
    write_ioapic(IOAPIC_REDIRECTION, APIC_MASKED | APIC_DELIVER_NMI);
}

bool alarm_due(void)
{
    if (!alarm.set)
        return false;
    uint32_t now = hpet[HPET_COUNTER];

    alarm.ticks_left -= min_u64(alarm.ticks_left, (uint32_t)(now - alarm.last_reading));
    alarm.last_reading = now;
    /* Also when it is due: should the handler be unable to act now, it is called again. */
    set_comparator();
    return alarm.ticks_left == 0;
}

static bool map_devices(void)
{
    for (unsigned i = 0; i < acpi.ioapic_count; i++)
        if (acpi.ioapics[i].first_interrupt == 0)
            ioapic =
                paging_map_physical(acpi.ioapics[i].address, PAGE_SIZE, MAP_WRITE | MAP_UNCACHED);
    if (acpi.hpet_address)
        hpet = paging_map_physical(acpi.hpet_address, KIB, MAP_WRITE | MAP_UNCACHED);
    return ioapic && hpet && hpet[HPET_CAPABILITIES] & HPET_LEGACY_CAPABLE &&
           hpet[HPET_PERIOD_FS] - 1 < HPET_LONGEST_PERIOD_FS;
}

/* Some chipsets list an HPET that is stopped or not wired up, so wait for one real NMI. */
static bool rings(bool periodic)
{
    const volatile uint64_t *nmis = &cpu_current()->unclaimed_nmis;
    uint64_t before = *nmis;
    struct deadline deadline = deadline_after_us(TRIAL_WAIT_US);

    repeats = periodic;
    alarm_set(TRIAL_US);
    while (*nmis == before && !deadline_passed(deadline))
        spin_pause();
    alarm_cancel();
    return *nmis != before;
}

static bool try_out(void)
{
    firmware.configuration = hpet[HPET_CONFIGURATION];
    firmware.timer_configuration = hpet[TIMER_CONFIGURATION];
    for (unsigned i = 0; i < COUNT_OF(firmware.redirection); i++)
        firmware.redirection[i] = read_ioapic(IOAPIC_REDIRECTION + i);
    taken = true;
    hpet[TIMER_CONFIGURATION] = TIMER_32_BIT;
    hpet[HPET_CONFIGURATION] |= HPET_ENABLE | HPET_LEGACY_ROUTE;
    return (firmware.timer_configuration & TIMER_PERIODIC_CAPABLE && rings(true)) || rings(false);
}

bool alarm_available(void)
{
    if (!apic_present() || cpu_current()->apic_id > LARGEST_APIC_ID)
        return false;
    if (!taken)
        works = map_devices() && try_out();
    return works;
}

void alarm_release(void)
{
    if (!taken)
        return;
    hpet[TIMER_CONFIGURATION] = firmware.timer_configuration;
    hpet[TIMER_COMPARATOR] = hpet[HPET_COUNTER] + SHORTEST_STEP;
    hpet[HPET_CONFIGURATION] = firmware.configuration;
    for (unsigned i = COUNT_OF(firmware.redirection); i-- > 0;)
        write_ioapic(IOAPIC_REDIRECTION + i, firmware.redirection[i]);
    taken = false;
}
