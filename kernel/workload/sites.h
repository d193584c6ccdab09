/* Finding a file's markers, and the functions that --function asks for. */
#ifndef KERNEL_WORKLOAD_SITES_H
#define KERNEL_WORKLOAD_SITES_H

#include "kernel/probe/regions.h"
#include "kernel/workload/elf.h"

/*
 * The image cannot demangle. So the bareperf command gives it, for the symbols that matter, pairs
 * of a symbol and a name for it, each with a NUL, and sorted by symbol. This file has those of the
 * image's own files.
 */
#define NAMES_FILE "bareperf.names"

struct names {
    const char *pairs;
    size_t size;
};

/* Empty if there is no such file. */
struct names names_of_given_files(void);

bool sites_has_mangled_names(const struct elf *elf);

/* `section_addresses` is as for functions_collect(). */
void sites_find_functions(struct regions *regions, struct sites *sites, const struct elf *elf,
                          const uint64_t *section_addresses, struct names names);

/* NULL if it has no markers. */
const struct elf_section *sites_marker_section(const struct elf *elf);

#endif
