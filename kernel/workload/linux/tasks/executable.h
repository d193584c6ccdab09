/* Where an executable or its loader goes in memory: where Linux would put it with no randomisation.
 */
#ifndef KERNEL_WORKLOAD_LINUX_TASKS_EXECUTABLE_H
#define KERNEL_WORKLOAD_LINUX_TASKS_EXECUTABLE_H

#include "kernel/workload/elf.h"
#include "kernel/workload/linux/memory/space.h"

/* Addresses are those at run time. */
struct executable {
    uint64_t bias; /* run address less ELF address */
    uint64_t entry;
    uint64_t program_headers; /* 0 if no segment holds them */
    uint64_t code_start, code_end;
    uint64_t start, end; /* of all segments */
    bool executable_stack;
    const char *loader; /* the path of its dynamic loader, in the file; or NULL */
};

/* After true, every loadable segment is in bounds, and as far into a page as it is in the file. */
bool executable_read(struct executable *executable, const struct elf *elf, struct problem *problem);

/* The same for a dynamic loader, which goes at the top. */
bool executable_read_loader(struct executable *loader, const struct elf *elf,
                            struct problem *problem);

#endif
