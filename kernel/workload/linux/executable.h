/* Where a static executable goes in memory: where Linux would put it with no randomisation. */
#ifndef KERNEL_WORKLOAD_LINUX_EXECUTABLE_H
#define KERNEL_WORKLOAD_LINUX_EXECUTABLE_H

#include "kernel/workload/elf.h"

/* A program's mappings lie between these. The stack and a gap that catches its overflow follow. */
#define USER_LOWEST  UINT64_C(0x10000)
#define USER_HIGHEST UINT64_C(0x7ffff7fff000)

/* Addresses are those at run time. */
struct executable {
    uint64_t bias; /* run address less ELF address */
    uint64_t entry;
    uint64_t program_headers; /* 0 if no segment holds them */
    uint64_t code_start, code_end;
    uint64_t end; /* of the highest segment */
    bool executable_stack;
};

/* After true, every loadable segment is in bounds, and as far into a page as it is in the file. */
bool executable_read(struct executable *executable, const struct elf *elf, struct problem *problem);

#endif
