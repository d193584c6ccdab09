/* The way back into a firmware whose boot services have not exited. */
#include "boot/efi/program.h"

#include "arch/x86.h"

/* The UEFI specification promises a driver 128 KiB. */
#define STACK_SIZE (256 * KIB)

/* The task register stays the kernel's: firmware runs in ring 0 and switches no stacks. */
struct context {
    uint64_t cr0, cr3, cr4;
    struct descriptor_pointer gdt, idt;
    uint16_t code, data;
};

void call_on_stack(void (*function)(void), void *stack_top);
void load_selectors(uint64_t code, uint64_t data);

static struct context firmware;
static EFI_TPL firmware_level;
static char *stack;

/* The kernel's copy is not mapped while the firmware runs. */
static struct volume_write pending;
static enum volume_result result;

static struct context read_context(void)
{
    struct context now = {.cr0 = read_cr0(), .cr3 = read_cr3(), .cr4 = read_cr4()};

    __asm__ volatile("sgdt %0; sidt %1; mov %%cs, %2; mov %%ss, %3"
                     : "=m"(now.gdt), "=m"(now.idt), "=r"(now.code), "=r"(now.data));
    return now;
}

static void load_context(const struct context *context)
{
    write_cr3(context->cr3);
    write_cr0(context->cr0);
    write_cr4(context->cr4);
    __asm__ volatile("lgdt %0; lidt %1" : : "m"(context->gdt), "m"(context->idt) : "memory");
    load_selectors(context->code, context->data);
}

/* The highest priority level turns interrupts off, and with them all of the firmware's events. */
static void hold_still(void)
{
    firmware_level = services->RaiseTPL(TPL_HIGH_LEVEL);
    interrupts_disable();
    firmware = read_context();
}

static void visit_firmware(void)
{
    struct context kernel = read_context();

    load_context(&firmware);
    services->RestoreTPL(firmware_level);
    result = volume_write(&pending);
    hold_still();
    load_context(&kernel);
}

static enum volume_result write_for_kernel(const struct volume_write *write)
{
    pending = *write;
    call_on_stack(visit_firmware, stack + STACK_SIZE);
    return result;
}

volume_writer *firmware_suspend(void)
{
    stack = allocate(STACK_SIZE);
    hold_still();
    return write_for_kernel;
}
