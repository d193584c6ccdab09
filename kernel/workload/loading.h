/* What the loaders of objects and of executables share. */
#ifndef KERNEL_WORKLOAD_LOADING_H
#define KERNEL_WORKLOAD_LOADING_H

#include "kernel/workload/elf.h"
#include "kernel/workload/workload.h"

/* Reports a problem of this folder's parsers. */
enum status loading_refuse(const char *name, const struct problem *problem);

/*
 * A copy of `described` with the functions of `elf`, in scratch memory.
 * `section_addresses` is as for functions_collect(). `stubs`, unless NULL, is code that follows
 * the file's own. NULL: out of memory.
 */
struct object *loading_describe(const struct elf *elf, struct object described,
                                const uint64_t *section_addresses, const struct symbol *stubs);

/*
 * Memory that every run finds as the first one did. Only the pages that some run has written are
 * restored, which is quick and leaves the caches to the workload.
 */
struct restorable {
    uint64_t start, size;
    const uint8_t *initial; /* `size` bytes, or NULL for zeros */
};

/* Whole pages, writable and with any further `flags`. False: out of memory. */
bool restorable_map(const struct restorable *memory, unsigned flags);
void restorable_restore(const struct restorable *memory);

#endif
