#include "arch/smp.h"

#include "arch/acpi.h"
#include "arch/apic.h"
#include "arch/paging.h"
#include "arch/traps.h"
#include "arch/tsc.h"
#include "lib/libc.h"

#define STACK_SIZE (96 * KIB)

/* The waits of Intel's start-up protocol (SDM volume 3, "MP Initialization Example"). */
#define AFTER_INIT_US    10000
#define AFTER_STARTUP_US 200
#define START_LIMIT_US   5000000

#define CPUID_AMD_TOPOLOGY BIT(22)

/* Shared with arch/smp_trampoline.asm. */
struct trampoline_data {
    uint64_t cr3, cr4, efer, stack, entry, argument;
};

struct secondary {
    uint8_t stack[STACK_SIZE];
    struct cpu cpu;
};

struct slot {
    uint32_t apic_id;
    struct secondary *memory;
    _Atomic bool online;
    void (*_Atomic function)(void *argument);
    void *argument;
    unsigned caller;
};

extern const char smp_trampoline[], smp_trampoline_data[], smp_trampoline_end[];

static struct slot slots[MAX_CPUS];
static unsigned slot_count = 1;

void smp_enumerate(void)
{
    slots[0].apic_id = cpu_current()->apic_id;
    slots[0].online = true;
    for (unsigned i = 0; apic_present() && i < acpi.cpu_count && slot_count < MAX_CPUS; i++)
        if (acpi.apic_ids[i] != slots[0].apic_id)
            slots[slot_count++].apic_id = acpi.apic_ids[i];
}

static _Noreturn void secondary_main(struct slot *slot)
{
    cpu_init(&slot->memory->cpu, slot - slots);
    paging_enter();
    apic_init_secondary();
    slot->online = true;
    for (;;) {
        while (!slot->function)
            wait_for_interrupt();
        /* Mappings change while a CPU is parked. */
        write_cr3(read_cr3());
        slot->function(slot->argument);

        unsigned caller = slot->caller;

        slot->function = NULL;
        smp_wake(caller);
    }
}

static bool install_trampoline(uint64_t page, struct slot *slot)
{
    char *copy = memcpy(direct_map(page), smp_trampoline, smp_trampoline_end - smp_trampoline);

    *(struct trampoline_data *)(copy + (smp_trampoline_data - smp_trampoline)) =
        (struct trampoline_data){
            .cr3 = read_cr3(),
            .cr4 = read_cr4() & CR4_LA57,
            .efer = rdmsr(MSR_EFER) & (EFER_LME | EFER_NXE),
            .stack = (uint64_t)slot->memory->stack + STACK_SIZE,
            .entry = (uint64_t)secondary_main,
            .argument = (uint64_t)slot,
        };
    return paging_map(page, page, PAGE_SIZE, MAP_EXECUTE);
}

static bool comes_online(const struct slot *slot, uint64_t microseconds)
{
    struct deadline deadline = deadline_after_us(microseconds);

    while (!slot->online && !deadline_passed(deadline))
        spin_pause();
    return slot->online;
}

static const char *wake(struct slot *slot, uint64_t page)
{
    uint32_t startup = APIC_DELIVER_STARTUP | page / PAGE_SIZE;

    if (!apic_send(slot->apic_id, APIC_DELIVER_INIT))
        return "its APIC id needs x2APIC mode (apic=x2apic)";
    delay_us(AFTER_INIT_US);
    apic_send(slot->apic_id, startup);
    if (!comes_online(slot, AFTER_STARTUP_US))
        apic_send(slot->apic_id, startup);
    if (comes_online(slot, START_LIMIT_US))
        return NULL;
    /* Were it to wake later, it would find another CPU's stack in the trampoline. */
    apic_send(slot->apic_id, APIC_DELIVER_INIT);
    delay_us(AFTER_INIT_US);
    slot->online = false;
    return "it did not answer the start-up interrupts";
}

const char *smp_start(unsigned index)
{
    struct slot *slot = &slots[index];
    uint64_t page = memory_real_mode_page();

    if (!page)
        return "no memory below 1 MiB is free to start it from";
    slot->memory = memory_permanent_on_node(sizeof(*slot->memory));

    struct memory_mark mark = memory_mark();
    const char *problem =
        slot->memory && install_trampoline(page, slot) ? wake(slot, page) : "out of memory";

    paging_clear_scratch();
    memory_release(mark);
    return problem;
}

unsigned smp_cpu_count(void)
{
    return slot_count;
}

uint32_t smp_apic_id(unsigned index)
{
    return slots[index].apic_id;
}

bool smp_is_online(unsigned index)
{
    return index < slot_count && slots[index].online;
}

/* How many low bits of an APIC id tell the threads of one core apart. */
static unsigned thread_bits(void)
{
    struct cpuid level = cpuid_checked(0xb, 0);

    if (level.ebx && (level.ecx >> 8 & 0xff) == 1)
        return level.eax & 0x1f;
    if (cpuid(0x80000001, 0).ecx & CPUID_AMD_TOPOLOGY)
        return (cpuid_checked(0x8000001e, 0).ebx >> 8 & 0xff) > 0;
    return 0;
}

/* How many low bits of an APIC id tell the CPUs of one scope apart. */
static unsigned bits_within(enum smp_scope scope)
{
    struct cpuid level = cpuid_checked(0xb, 1), cache = cpuid_checked(0x8000001d, 3);
    unsigned amd_package_bits = cpuid_checked(0x80000008, 0).ecx >> 12 & 0xf;
    unsigned others_on_cache = cache.eax >> 14 & 0xfff;

    if (scope == SMP_CORE)
        return thread_bits();
    if (scope == SMP_ZEN_L3 && cache.eax)
        return others_on_cache ? 32 - __builtin_clz(others_on_cache) : 0;
    if (scope != SMP_MACHINE && (level.ebx || amd_package_bits))
        return level.ebx ? level.eax & 0x1f : amd_package_bits;
    return 32;
}

bool smp_shares(unsigned index, enum smp_scope scope)
{
    return !((uint64_t)(slots[index].apic_id ^ cpu_current()->apic_id) >> bits_within(scope));
}

unsigned smp_package_count(void)
{
    unsigned bits = bits_within(SMP_PACKAGE), count = 0;

    for (unsigned i = 0; i < slot_count; i++) {
        unsigned first = 0;

        while ((uint64_t)(slots[first].apic_id ^ slots[i].apic_id) >> bits)
            first++;
        count += first == i;
    }
    return max_u64(count, 1);
}

int smp_sibling(void)
{
    const struct cpu *cpu = cpu_current();
    unsigned bits = thread_bits();

    for (unsigned i = 0; i < slot_count; i++)
        if (i != cpu->index && slots[i].apic_id >> bits == cpu->apic_id >> bits)
            return i;
    return -1;
}

void smp_wake(unsigned index)
{
    apic_send(slots[index].apic_id, VECTOR_WAKE);
}

void smp_begin_call(unsigned index, void (*function)(void *argument), void *argument)
{
    slots[index].argument = argument;
    slots[index].caller = cpu_current()->index;
    slots[index].function = function;
    smp_wake(index);
}

void smp_finish_call(unsigned index)
{
    while (slots[index].function)
        wait_for_interrupt();
    write_cr3(read_cr3());
}

void smp_call(unsigned index, void (*function)(void *argument), void *argument)
{
    if (index == cpu_current()->index) {
        function(argument);
    } else {
        smp_begin_call(index, function, argument);
        smp_finish_call(index);
    }
}
