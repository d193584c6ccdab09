/* A process's page tables. A large page can always be taken apart into small ones, and put together
 * again, so only this file meets one. Changes need the space that the CPU has. */
#ifndef KERNEL_WORKLOAD_LINUX_MEMORY_PAGE_TABLES_H
#define KERNEL_WORKLOAD_LINUX_MEMORY_PAGE_TABLES_H

#include "arch/page_entry.h"
#include "kernel/workload/linux/memory/space.h"

/* The entry that maps `address`, of whatever size; or 0. */
uint64_t tables_lookup(const struct space *space, uint64_t address);

/* The entry of a small page. */
uint64_t *tables_make_entry(const struct space *space, uint64_t address);

/* That of the first page from `*address` on that has a frame, or NULL if none does before `end`. */
uint64_t *tables_next_entry(const struct space *space, uint64_t *address, uint64_t end);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the two names */
#define FOR_EACH_ENTRY(entry, page, space, start, end)                                             \
    for (uint64_t page = (start), *entry; ((entry) = tables_next_entry(space, &(page), end));      \
         (page) += PAGE_SIZE)
/* NOLINTEND(bugprone-macro-parentheses) */

void tables_set_entry(const struct space *space, uint64_t *entry, uint64_t value, uint64_t page);

/* Whether a table's entries map one aligned stretch of frames. */
bool tables_are_contiguous(const uint64_t *table);

/* Makes one large page at `start`, if its small ones are contiguous and alike. */
void tables_join(const struct space *space, uint64_t start);

/* With the frames that they map. */
void tables_release(const struct space *space);

#endif
