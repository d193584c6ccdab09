/* The functions of an ELF file, for profiles and fault reports. */
#ifndef KERNEL_WORKLOAD_FUNCTIONS_H
#define KERNEL_WORKLOAD_FUNCTIONS_H

#include "kernel/machine/symbols.h"
#include "kernel/workload/elf.h"

/* Whether a symbol is that of a function. */
bool functions_has(const struct elf *elf, const struct elf_symbol *symbol);

/*
 * Fills `functions`, which has room for every symbol and section of the file, by rising address
 * and with one name for each, and returns how many there are. Code before a section's first
 * function, as in .plt, goes by the section's name. A function runs at its symbol's value plus
 * `bias` and, unless `section_addresses` is NULL, plus its section's entry there.
 */
size_t functions_collect(const struct elf *elf, const uint64_t *section_addresses, uint64_t bias,
                         struct symbol *functions);

#endif
