/* Fails unless its memory and page tables lie below argv[1] on even CPUs, and above on odd ones. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DIRECT_MAP 0xffff800000000000
#define ADDRESS    0x000ffffffffff000
#define LARGE      0x80

static uint64_t border, variable = 1;
static int misplaced, is_odd;

static void judge(const char *what, uint64_t physical)
{
    if ((physical >= border) != is_odd)
        misplaced = printf("%s at %#lx\n", what, physical);
}

/* The top table is the image's, and so is the second one above a stack. */
static void follow(const char *what, const void *pointer)
{
    uint64_t address = (uint64_t)pointer, entry;

    __asm__ volatile("mov %%cr3, %0" : "=r"(entry));
    for (int shift = 39; shift >= 12 && !(entry & LARGE); shift -= 9) {
        entry = ((uint64_t *)(DIRECT_MAP + (entry & ADDRESS)))[address >> shift & 511];
        if (shift < 39 || address < DIRECT_MAP)
            judge(what, entry & ADDRESS);
    }
}

void workload_setup(int argc, char **argv)
{
    border = strtoul(argv[argc - 1], NULL, 0);
}

void workload_run(void)
{
    uint32_t leaf = 1, apic = 0;
    void *block = malloc(4 << 20);

    __asm__ volatile("cpuid" : "+a"(leaf), "=b"(apic) : : "rcx", "rdx");
    is_odd = (int)(apic >> 24 & 1);
    follow("heap", block);
    follow("data", &variable);
    follow("stack", __builtin_frame_address(0));
    follow("code", workload_run);
    free(block);
}

int workload_check(void)
{
    return misplaced;
}
