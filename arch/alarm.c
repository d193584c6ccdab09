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
    HPET_COUNTER_HIGH = 0x0f4 / 4,
    TIMER_CONFIGURATION = 0x100 / 4,
    TIMER_COMPARATOR = 0x108 / 4,
    TIMER_COMPARATOR_HIGH = 0x10c / 4,
};

#define HPET_64_BIT_CAPABLE    BIT(13)
#define HPET_LEGACY_CAPABLE    BIT(15)
#define HPET_ENABLE            BIT(0)
#define HPET_LEGACY_ROUTE      BIT(1)
#define HPET_LONGEST_PERIOD_FS 100000000
#define TIMER_INTERRUPT_ENABLE BIT(2)
#define TIMER_PERIODIC         BIT(3)
#define TIMER_PERIODIC_CAPABLE BIT(4)
#define TIMER_64_BIT_CAPABLE   BIT(5)
#define TIMER_SET_VALUE        BIT(6)
#define TIMER_32_BIT           BIT(8)

/* The legacy route takes timer 0 to this input on every chipset, and cuts the PIT off from it. */
#define LEGACY_INPUT 2

#define IOAPIC_SELECT      (0x00 / 4)
#define IOAPIC_WINDOW      (0x10 / 4)
#define IOAPIC_REDIRECTION (0x10 + 2 * LEGACY_INPUT)
#define LARGEST_APIC_ID    0xfe

#define LONGEST_STEP  BIT(31)
#define SHORTEST_STEP 1000  /* ticks */
#define SAFE_MARGIN   128   /* ticks: some chipsets take a while to pass a write on */
#define REPEAT_STEP   20011 /* ticks: a millisecond or so */
#define TRIAL_US      2000
#define TRIAL_WAIT_US 2000000

enum mode {
    ONCE,
    REPEATING,
    ONCE_64_BIT,
};

static volatile uint32_t *hpet, *ioapic;
static bool taken, works, can_repeat, can_reach_far;

/* Firmware may get its tick from this timer, or from the PIT that the legacy route cuts off. */
static struct {
    uint32_t configuration, timer_configuration, redirection[2];
} firmware;

static struct {
    bool set, is_paused;
    enum mode mode;
    uint64_t last_reading;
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

/* The high half is read twice, since the low one may wrap between the two. */
static uint64_t read_counter(void)
{
    if (alarm.mode != ONCE_64_BIT)
        return hpet[HPET_COUNTER];
    uint32_t high = hpet[HPET_COUNTER_HIGH], low = hpet[HPET_COUNTER],
             later_high = hpet[HPET_COUNTER_HIGH];

    return (uint64_t)later_high << 32 | (later_high == high ? low : 0);
}

static void write_64_bit_comparator(uint64_t time)
{
    hpet[TIMER_CONFIGURATION] = 0;
    hpet[TIMER_COMPARATOR] = time;
    hpet[TIMER_COMPARATOR_HIGH] = time >> 32;
    hpet[TIMER_CONFIGURATION] = TIMER_INTERRUPT_ENABLE;
}

/* In periodic mode the first write sets the time and the second the period, with a pause between
 * them as in Linux's hpet_clkevt_set_state_periodic(). Linux also stops the counter meanwhile,
 * which would lose time here, so the mode is used only once it has been seen to work. */
static void write_32_bit_comparator(uint32_t time)
{
    bool repeats = alarm.mode == REPEATING;

    hpet[TIMER_CONFIGURATION] =
        TIMER_32_BIT | TIMER_INTERRUPT_ENABLE | (repeats ? TIMER_PERIODIC | TIMER_SET_VALUE : 0);
    hpet[TIMER_COMPARATOR] = time;
    if (repeats) {
        delay_us(1);
        hpet[TIMER_COMPARATOR] = REPEAT_STEP;
    }
}

static uint64_t ticks_between(uint64_t earlier, uint64_t later)
{
    return alarm.mode == ONCE_64_BIT ? later - earlier : (uint32_t)(later - earlier);
}

/* An SMI or a busy host can hold up the writes until the time has passed, and then the comparator
 * matches only after a wrap. So, as in Linux's hpet_clkevt_set_next_event(), the counter is read
 * again afterwards. */
static void set_comparator(void)
{
    uint64_t longest = alarm.mode == ONCE_64_BIT ? INT64_MAX : LONGEST_STEP;

    for (uint64_t step = max_u64(alarm.ticks_left, SHORTEST_STEP); alarm.set; step *= 2) {
        uint64_t before = read_counter();

        step = min_u64(step, longest);
        if (alarm.mode == ONCE_64_BIT)
            write_64_bit_comparator(before + step);
        else
            write_32_bit_comparator(before + step);
        if (ticks_between(before, read_counter()) + SAFE_MARGIN < step || step == longest)
            return;
    }
}

static uint64_t ticks_in(uint64_t microseconds)
{
    return (uint128_t)microseconds * 1000000000 / hpet[HPET_PERIOD_FS];
}

/* Every register is written each time, since a workload may have used the devices. */
static void start(uint64_t ticks, enum mode mode)
{
    hpet[TIMER_CONFIGURATION] = TIMER_32_BIT;
    hpet[HPET_CONFIGURATION] = firmware.configuration | HPET_ENABLE | HPET_LEGACY_ROUTE;
    alarm.mode = mode;
    alarm.ticks_left = ticks;
    alarm.last_reading = read_counter();
    write_ioapic(IOAPIC_REDIRECTION + 1, cpu_current()->apic_id << 24);
    write_ioapic(IOAPIC_REDIRECTION, APIC_DELIVER_NMI);
    /* Park the comparator behind the counter, so that it cannot match before it is set. */
    hpet[TIMER_COMPARATOR] = alarm.last_reading - 1;
    __atomic_store_n(&alarm.set, true, __ATOMIC_SEQ_CST);
    set_comparator();
}

void alarm_set(uint64_t microseconds, bool must_repeat)
{
    uint64_t ticks = ticks_in(microseconds);

    if (ticks > LONGEST_STEP && can_reach_far && !must_repeat)
        start(ticks, ONCE_64_BIT);
    else
        start(ticks, can_repeat ? REPEATING : ONCE);
}

void alarm_postpone(uint64_t microseconds)
{
    if (alarm.set)
        alarm.ticks_left += ticks_in(microseconds);
}

void alarm_pause(void)
{
    if (!alarm.set)
        return;
    hpet[TIMER_CONFIGURATION] = TIMER_32_BIT;
    alarm.set = false;
    alarm.is_paused = true;
    alarm.ticks_left -=
        min_u64(alarm.ticks_left, ticks_between(alarm.last_reading, read_counter()));
}

void alarm_resume(void)
{
    if (alarm.is_paused)
        start(alarm.ticks_left, alarm.mode);
    alarm.is_paused = false;
}

void alarm_cancel(void)
{
    alarm.is_paused = false;
    __atomic_store_n(&alarm.set, false, __ATOMIC_SEQ_CST);
    hpet[TIMER_CONFIGURATION] = TIMER_32_BIT;
    write_ioapic(IOAPIC_REDIRECTION, APIC_MASKED | APIC_DELIVER_NMI);
}

bool alarm_due(void)
{
    if (!alarm.set)
        return false;
    uint64_t now = read_counter();

    alarm.ticks_left -= min_u64(alarm.ticks_left, ticks_between(alarm.last_reading, now));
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
static bool rings(enum mode mode)
{
    const volatile uint64_t *nmis = &cpu_current()->unclaimed_nmis;
    uint64_t before = *nmis;
    struct deadline deadline = deadline_after_us(TRIAL_WAIT_US);

    start(ticks_in(TRIAL_US), mode);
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
    can_repeat = firmware.timer_configuration & TIMER_PERIODIC_CAPABLE && rings(REPEATING);
    if (!can_repeat && !rings(ONCE))
        return false;
    can_reach_far = hpet[HPET_CAPABILITIES] & HPET_64_BIT_CAPABLE &&
                    firmware.timer_configuration & TIMER_64_BIT_CAPABLE && rings(ONCE_64_BIT);
    return true;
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
    if (can_reach_far)
        hpet[TIMER_COMPARATOR_HIGH] = hpet[HPET_COUNTER_HIGH];
    hpet[HPET_CONFIGURATION] = firmware.configuration;
    for (unsigned i = COUNT_OF(firmware.redirection); i-- > 0;)
        write_ioapic(IOAPIC_REDIRECTION + i, firmware.redirection[i]);
    taken = false;
}
