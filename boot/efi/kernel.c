/*
 * Loads and enters the kernel. No allocated page is executed through the firmware's page tables,
 * where it may be no-execute: the program changes to tables of its own, the bridge, first.
 */
#include "boot/efi/program.h"

#include "arch/paging.h"
#include "arch/x86.h"
#include "lib/libc.h"

#define ENTRIES       512
#define ENTRY_TABLE   0x03 /* present, writable */
#define ENTRY_LARGE   0x83
#define ENTRY_ADDRESS UINT64_C(0x000ffffffffff000)
#define LOW_GIBS      4

struct bridge {
    uint64_t pml5[ENTRIES], pml4[ENTRIES];
    uint64_t low_pdpt[ENTRIES], low_pds[LOW_GIBS * ENTRIES];
    uint64_t kernel_pdpt[ENTRIES], kernel_pd[ENTRIES];
};

__asm__(".pushsection .rodata\n.balign 8\n"
        "image: .incbin \"" KERNEL_IMAGE "\"\n"
        "image_end:\n.popsection");
extern const struct image_header image;
extern const char image_end[];

static uint64_t table(const uint64_t *entries)
{
    return (uint64_t)entries | ENTRY_TABLE;
}

static void map_large(uint64_t *directory, uint64_t physical, uint64_t size)
{
    for (uint64_t at = 0; at < size; at += LARGE_PAGE_SIZE)
        *directory++ = (physical + at) | ENTRY_LARGE;
}

void kernel_load(struct handoff *handoff)
{
    uint64_t size = image.end - image.start;
    uint64_t physical = align_up((uint64_t)allocate(size + LARGE_PAGE_SIZE), LARGE_PAGE_SIZE);
    struct bridge *bridge = allocate(sizeof(*bridge));

    memcpy((void *)physical, &image, image_end - (const char *)&image);
    map_large(bridge->kernel_pd, physical, size);
    bridge->kernel_pdpt[(uint64_t)image.start / GIB % ENTRIES] = table(bridge->kernel_pd);
    bridge->pml4[ENTRIES - 1] = table(bridge->kernel_pdpt);

    map_large(bridge->low_pds, 0, LOW_GIBS * GIB);
    for (size_t i = 0; i < LOW_GIBS; i++)
        bridge->low_pdpt[i] = table(&bridge->low_pds[i * ENTRIES]);
    bridge->pml4[ENTRIES / 2] = table(bridge->low_pdpt);
    bridge->pml5[ENTRIES - 1] = table(bridge->pml4);

    /* The depth cannot change in long mode. */
    handoff->bridge = (uint64_t)(read_cr4() & CR4_LA57 ? bridge->pml5 : bridge->pml4);
    handoff->boot.kernel_physical = physical;
}

void kernel_enter(const struct handoff *handoff)
{
    interrupts_disable();
    memcpy((void *)handoff->bridge, (const void *)(read_cr3() & ENTRY_ADDRESS), PAGE_SIZE / 2);
    write_cr3(handoff->bridge);
    image.entry(handoff);
    __builtin_unreachable();
}
