/* The x86-64 psABI's relocations, but for those of thread-local storage and dynamic linking. */
#ifndef KERNEL_WORKLOAD_RING0_RELOCATION_H
#define KERNEL_WORKLOAD_RING0_RELOCATION_H

#include "kernel/workload/ring0/link.h"

#define GOT_SLOT_SIZE sizeof(uint64_t)

/* Patches the copy of `section`, the index of a loaded section that has bytes. */
bool relocation_apply(const struct link *link, size_t section, const struct elf_rela *relocation,
                      struct problem *problem);

#endif
