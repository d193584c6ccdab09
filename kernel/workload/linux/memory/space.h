/*
 * A process's memory. A page gets its frame when it is first needed, and after a fork frames are
 * shared until they are written. Addresses and sizes are whole pages, unless they are of bytes to
 * use.
 */
#ifndef KERNEL_WORKLOAD_LINUX_MEMORY_SPACE_H
#define KERNEL_WORKLOAD_LINUX_MEMORY_SPACE_H

#include <linux/mman.h>

#include "kernel/workload/linux/memory/mappings.h"

#define USER_LOWEST     UINT64_C(0x10000)
#define USER_STACK_TOP  UINT64_C(0x7ffffffff000)
#define USER_STACK_SIZE (8 * MIB)

/* Mappings are placed below this. The stack, and a gap that catches its overflow, lie above. */
#define USER_HIGHEST UINT64_C(0x7ffff7fff000)

struct space {
    struct mappings mappings;
    struct page_root *root;
    uint64_t heap_start, heap_end; /* brk's */
    uint64_t code_tag;             /* see code_map.h */
    unsigned users;
};

/* Each has one user. The copy is fork's, of the space that the CPU has. */
struct space *space_create(void);
struct space *space_copy(struct space *space);

/* The CPU must have another, if this is the last user. */
void space_release(struct space *space);

static inline bool space_in_bounds(uint64_t address, uint64_t size)
{
    return size && address >= USER_LOWEST && address < USER_STACK_TOP &&
           size <= USER_STACK_TOP - address;
}

/* Whether it gets one wherever an aligned 2 MiB fit. */
bool space_uses_large_pages(const struct mapping *mapping);

/* The rest need the space that the CPU has, and ranges that are in bounds. */

void space_map(struct space *space, struct mapping mapping);
void space_unmap(struct space *space, uint64_t address, uint64_t size);

/* These need a range that is all mapped. */
void space_protect(struct space *space, uint64_t address, uint64_t size, unsigned protection);
void space_advise(struct space *space, uint64_t address, uint64_t size, bool wants_large_pages);
void space_move(struct space *space, uint64_t from, uint64_t to, uint64_t size);

/* Private pages go back to their file's content or to zeros. */
void space_drop_pages(struct space *space, uint64_t address, uint64_t size);

/* Changes code, whatever its protection. False if there is none, or if it is shared. */
bool space_patch(struct space *space, uint64_t address, const uint8_t *bytes, size_t size);

/* Makes the page of `address` ready for an `access` of PROT_READ, PROT_WRITE or PROT_EXEC. False if
 * that is not allowed. */
bool space_touch(struct space *space, uint64_t address, unsigned access);

#endif
