/*
 * Which file each address of code is from, for profiles and fault reports.
 *
 * Processes have different code at the same address. So a space has a tag that stands for all the
 * code it has mapped so far, and a sample carries that in its address's unused bits. Afterwards
 * each file becomes one object, and the addresses are moved into it.
 */
#ifndef KERNEL_WORKLOAD_LINUX_MEMORY_CODE_MAP_H
#define KERNEL_WORKLOAD_LINUX_MEMORY_CODE_MAP_H

#include "kernel/machine/symbols.h"
#include "kernel/probe/regions.h"
#include "kernel/workload/linux/memory/mappings.h"

/* For each command. */
void code_map_clear(void);

/* The tag of a space that had `tag`, 0 at first, and has now mapped code from a file. */
uint64_t code_map_add(uint64_t tag, const struct mapping *mapping);

/* Makes an object of each file in scratch memory, and returns the list, which starts with the first
 * program. It looks for files of debugging symbols, and so needs a rehearsal's folders. */
const struct object *code_map_describe_all(void);

/* From an address with its tag to its place among those objects. */
uint64_t code_map_locate(uint64_t tagged);

/* From the same to a number that stands for that byte of that file, or 0. It needs no lock. */
uint64_t code_map_identify(uint64_t tagged);

/* Searches each file for the regions' sites, and likewise needs a rehearsal's folders. */
void code_map_find_sites(struct regions *regions);

/* Those of the file at an address, by their offsets; or NULL. */
const struct sites *code_map_sites(uint64_t tagged);

/* A list of the files that a space with `tag` has, at their true addresses. */
const struct object *code_map_describe(uint64_t tag);

#endif
