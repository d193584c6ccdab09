#include "arch/apic.h"

#include "arch/guard.h"
#include "arch/paging.h"
#include "arch/tsc.h"

#define MSR_APIC_BASE     0x1b
#define APIC_BASE_BSP     BIT(8)
#define APIC_BASE_X2APIC  BIT(10)
#define APIC_BASE_ENABLE  BIT(11)
#define APIC_BASE_ADDRESS UINT64_C(0x000ffffffffff000)

#define IN_SERVICE_WORDS 8
#define PRIORITY_CLASS   16
#define SPURIOUS_ENABLE  0x100
#define COMMAND_PENDING  0x1000
#define XAPIC_BROADCAST  0xff
#define CPUID_ECX_X2APIC BIT(21)
#define CPUID_EDX_APIC   BIT(9)

#define PIC_MASTER_MASK 0x21
#define PIC_SLAVE_MASK  0xa1

volatile uint32_t *apic_page;
static bool present;
static uint64_t image_base; /* MSR_APIC_BASE as the image has it, without APIC_BASE_BSP */

/* The registers that the kernel changes, in an order in which they can be put back. */
static const enum apic_register borrowed[] = {
    APIC_SPURIOUS,     APIC_LVT_LINT0,     APIC_LVT_TIMER,
    APIC_TIMER_DIVIDE, APIC_TIMER_INITIAL, APIC_TASK_PRIORITY,
};

/* While the APIC is disabled in the first, LVT entries cannot be unmasked. */
static const enum apic_register saved[APIC_SAVED_REGISTERS] = {
    APIC_SPURIOUS,      APIC_ID,          APIC_TASK_PRIORITY,   APIC_LVT_TIMER, APIC_TIMER_DIVIDE,
    APIC_TIMER_INITIAL, APIC_LVT_THERMAL, APIC_LVT_PERFORMANCE, APIC_LVT_LINT0, APIC_LVT_LINT1,
    APIC_LVT_ERROR,
};

static struct {
    uint8_t master_mask, slave_mask;
    uint32_t registers[COUNT_OF(borrowed)];
} firmware;

/* xAPIC mode is a required step on the way from disabled to x2APIC. */
static bool enter_mode(bool x2apic)
{
    uint64_t base;

    if (!msr_try_read(MSR_APIC_BASE, &base))
        return false;
    if (!(base & APIC_BASE_ENABLE) && !msr_try_write(MSR_APIC_BASE, base |= APIC_BASE_ENABLE))
        return false;
    if (x2apic && !(base & APIC_BASE_X2APIC) && cpuid(1, 0).ecx & CPUID_ECX_X2APIC)
        msr_try_write(MSR_APIC_BASE, base | APIC_BASE_X2APIC);
    return cpuid(1, 0).edx & CPUID_EDX_APIC;
}

/* An interrupt that firmware left in service would block all of lower priority. */
static void finish_stale_interrupts(void)
{
    for (unsigned word = 0; word < IN_SERVICE_WORDS; word++)
        for (uint32_t bits = apic_read(APIC_IN_SERVICE + 16 * word); bits; bits &= bits - 1)
            apic_write(APIC_EOI, 0);
}

static void quieten(void)
{
    apic_write(APIC_SPURIOUS, SPURIOUS_ENABLE | VECTOR_SPURIOUS);
    /* A device that firmware left running cannot be masked from here, but it can be outranked. */
    apic_write(APIC_TASK_PRIORITY, VECTOR_WAKE - PRIORITY_CLASS);
    apic_write(APIC_LVT_TIMER, APIC_MASKED | VECTOR_SPURIOUS);
    apic_write(APIC_LVT_LINT0, APIC_MASKED | VECTOR_SPURIOUS);
    finish_stale_interrupts();
    cpu_current()->apic_id = apic_id();
}

static void mask_pics(void)
{
    firmware.master_mask = in8(PIC_MASTER_MASK);
    firmware.slave_mask = in8(PIC_SLAVE_MASK);
    out8(PIC_MASTER_MASK, 0xff);
    out8(PIC_SLAVE_MASK, 0xff);
}

static void take_registers(void)
{
    for (size_t i = 0; i < COUNT_OF(borrowed); i++)
        firmware.registers[i] = apic_read(borrowed[i]);
    quieten();
}

void apic_take_from_firmware(void)
{
    mask_pics();
    if (present)
        take_registers();
}

void apic_return_to_firmware(void)
{
    for (size_t i = 0; present && i < COUNT_OF(borrowed); i++)
        apic_write(borrowed[i], firmware.registers[i]);
    out8(PIC_MASTER_MASK, firmware.master_mask);
    out8(PIC_SLAVE_MASK, firmware.slave_mask);
}

bool apic_init(bool x2apic)
{
    mask_pics();
    if (!enter_mode(x2apic))
        return false;
    uint64_t base = rdmsr(MSR_APIC_BASE);

    if (!(base & APIC_BASE_X2APIC)) {
        apic_page =
            paging_map_physical(base & APIC_BASE_ADDRESS, PAGE_SIZE, MAP_WRITE | MAP_UNCACHED);
        if (!apic_page)
            return false;
    }
    image_base = base & ~APIC_BASE_BSP;
    take_registers();
    return present = true;
}

void apic_init_secondary(void)
{
    enter_mode(!apic_page);
    quieten();
}

bool apic_present(void)
{
    return present;
}

static bool is_image_base(uint64_t base)
{
    return (base & ~APIC_BASE_BSP) == image_base;
}

/* Returns whether it had another value. Every change of mode is allowed by way of disabled, and
 * then xAPIC. */
static bool set_base(uint64_t base)
{
    uint64_t now = rdmsr(MSR_APIC_BASE);

    if (now == base)
        return false;
    msr_try_write(MSR_APIC_BASE, now & ~(APIC_BASE_ENABLE | APIC_BASE_X2APIC));
    msr_try_write(MSR_APIC_BASE, base & ~APIC_BASE_X2APIC);
    msr_try_write(MSR_APIC_BASE, base);
    return true;
}

void apic_restore_mode(void)
{
    if (present && set_base(image_base | (rdmsr(MSR_APIC_BASE) & APIC_BASE_BSP)))
        quieten();
}

void apic_recover(void)
{
    apic_restore_mode();
    if (present)
        finish_stale_interrupts();
}

void apic_save(struct apic_state *state)
{
    state->base = present ? rdmsr(MSR_APIC_BASE) : 0;
    for (size_t i = 0; present && is_image_base(state->base) && i < COUNT_OF(saved); i++)
        state->registers[i] = apic_read(saved[i]);
}

void apic_restore(const struct apic_state *state)
{
    if (!present)
        return;
    set_base(state->base);
    if (!is_image_base(state->base))
        return;
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        if (apic_read(saved[i]) != state->registers[i])
            apic_write(saved[i], state->registers[i]);
    finish_stale_interrupts();
    take_waiting_interrupts();
}

uint32_t apic_id(void)
{
    return apic_read(APIC_ID) >> (apic_page ? 24 : 0);
}

void apic_end_of_interrupt(void)
{
    if (present)
        apic_write(APIC_EOI, 0);
}

bool apic_send(uint32_t target, uint32_t command)
{
    command |= APIC_LEVEL_ASSERT;
    if (!apic_page) {
        /* A write to an x2APIC register does not serialise, and the target reads our stores. */
        __asm__ volatile("mfence; lfence" : : : "memory");
        wrmsr(X2APIC_MSR(APIC_COMMAND), (uint64_t)target << 32 | command);
        return true;
    }
    if (target >= XAPIC_BROADCAST)
        return false;
    struct deadline deadline = deadline_after_us(100000);

    while (apic_read(APIC_COMMAND) & COMMAND_PENDING && !deadline_passed(deadline))
        spin_pause();
    apic_write(APIC_COMMAND_HIGH, target << 24);
    apic_write(APIC_COMMAND, command);
    return true;
}
