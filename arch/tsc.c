#include "arch/tsc.h"

#include "arch/acpi.h"
#include "arch/cpu.h"

#define SLOWEST_HZ UINT64_C(100000000)
#define FASTEST_HZ UINT64_C(10000000000)
#define ASSUMED_HZ UINT64_C(5000000000)

#define CALIBRATION_MS 20
#define MOST_POLLS     2000000

#define ACPI_TIMER_HZ   3579545
#define ACPI_TIMER_MASK 0xffffff

#define PIT_HZ              1193182
#define PIT_TRIES           3
#define PIT_CHANNEL_2       0x42
#define PIT_COMMAND         0x43
#define PIT_2_RATE_MODE     0xb4
#define PIT_2_LATCH         0x80
#define PIT_GATE            0x61
#define PIT_GATE_2          0x01
#define PIT_GATE_TO_SPEAKER 0x02

static struct tsc_rate rate = {0, "unknown"};

static uint64_t from_hypervisor(void)
{
    if (!*cpu_hypervisor() || cpuid(0x40000000, 0).eax < 0x40000010)
        return 0;
    return cpuid(0x40000010, 0).eax * UINT64_C(1000);
}

static uint64_t from_crystal(void)
{
    struct cpuid leaf = cpuid_checked(0x15, 0);

    return leaf.eax ? (uint64_t)leaf.ecx * leaf.ebx / leaf.eax : 0;
}

static uint64_t from_base_frequency(void)
{
    return (cpuid_checked(0x16, 0).eax & 0xffff) * UINT64_C(1000000);
}

/* A timer's value, and the TSC at that moment: the closest of a few tries, since an SMI or the
 * host may come between the two readings. */
static uint64_t read_both(uint32_t (*read_timer)(void), uint32_t *timer)
{
    uint64_t shortest = UINT64_MAX, moment = 0;

    for (int i = 0; i < 5; i++) {
        uint64_t before = rdtsc();
        uint32_t value = read_timer();
        uint64_t duration = rdtsc() - before;

        if (duration <= shortest) {
            shortest = duration;
            moment = before + duration / 2;
            *timer = value;
        }
    }
    return moment;
}

/* 0 if the timer does not run. */
static uint64_t measure_against(uint32_t (*read_timer)(void), uint32_t mask, uint64_t timer_hz)
{
    uint32_t first = 0, last = 0;
    uint64_t start = read_both(read_timer, &first);
    struct deadline deadline = deadline_after_us(10 * CALIBRATION_MS * 1000);

    for (unsigned polls = 0; ((read_timer() - first) & mask) < timer_hz * CALIBRATION_MS / 1000;)
        if (++polls == MOST_POLLS || deadline_passed(deadline))
            return 0;
    uint64_t ticks = read_both(read_timer, &last) - start, elapsed = (last - first) & mask;

    return elapsed ? ticks * timer_hz / elapsed : 0;
}

static uint32_t read_acpi_timer(void)
{
    return in32(acpi.timer_port);
}

static uint64_t from_acpi_timer(void)
{
    return acpi.timer_port ? measure_against(read_acpi_timer, ACPI_TIMER_MASK, ACPI_TIMER_HZ) : 0;
}

/* The PIT counts down; negated, it counts up. */
static uint32_t read_pit(void)
{
    out8(PIT_COMMAND, PIT_2_LATCH);
    uint32_t low = in8(PIT_CHANNEL_2);

    return -(low | in8(PIT_CHANNEL_2) << 8);
}

static uint64_t from_pit(void)
{
    out8(PIT_GATE, (in8(PIT_GATE) & ~PIT_GATE_TO_SPEAKER) | PIT_GATE_2);
    out8(PIT_COMMAND, PIT_2_RATE_MODE);
    out8(PIT_CHANNEL_2, 0);
    out8(PIT_CHANNEL_2, 0);

    /* The count wraps every 55 ms, so a longer stall goes unseen and makes the rate too high. */
    uint64_t lowest = UINT64_MAX;

    for (int i = 0; i < PIT_TRIES && lowest; i++)
        lowest = min_u64(lowest, measure_against(read_pit, UINT16_MAX, PIT_HZ));
    return lowest;
}

void tsc_calibrate(void)
{
    /* A hypervisor may scale the TSC and still pass the host's leaf 0x15 through. Leaf 0x16 is a
     * nominal rate, which can be tenths of a percent off. */
    static const struct {
        uint64_t (*hz)(void);
        const char *name;
    } sources[] = {
        {from_hypervisor, "hypervisor leaf 0x40000010"},
        {from_crystal, "CPUID leaf 0x15"},
        {from_acpi_timer, "ACPI timer"},
        {from_base_frequency, "CPUID leaf 0x16"},
        {from_pit, "PIT"},
    };

    for (size_t i = 0; i < COUNT_OF(sources) && !rate.hz; i++) {
        uint64_t hz = sources[i].hz();

        if (hz >= SLOWEST_HZ && hz <= FASTEST_HZ)
            rate = (struct tsc_rate){hz, sources[i].name};
    }
}

struct tsc_rate tsc_rate(void)
{
    return rate;
}

uint64_t tsc_to_ns(uint64_t ticks)
{
    return rate.hz ? (uint128_t)ticks * NS_PER_SECOND / rate.hz : 0;
}

struct deadline deadline_after_us(uint64_t microseconds)
{
    return (struct deadline){rdtsc() + (rate.hz ? rate.hz : ASSUMED_HZ) / 1000000 * microseconds};
}

uint64_t delay_by_acpi_timer(uint64_t microseconds)
{
    uint32_t first = acpi.timer_port ? read_acpi_timer() : 0;

    for (unsigned polls = 0; acpi.timer_port && polls < MOST_POLLS; polls++) {
        uint64_t elapsed =
            ((read_acpi_timer() - first) & ACPI_TIMER_MASK) * UINT64_C(1000000) / ACPI_TIMER_HZ;

        if (elapsed >= microseconds)
            return elapsed;
    }
    delay_us(microseconds);
    return microseconds;
}

void delay_us(uint64_t microseconds)
{
    for (struct deadline deadline = deadline_after_us(microseconds); !deadline_passed(deadline);)
        spin_pause();
}
