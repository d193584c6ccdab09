/*
 * Reads 64-bit x86 ELF files in place, at any alignment. That is why the structures are not
 * <elf.h>'s. Once elf_open() has accepted a file, every table, section and segment lies within it.
 */
#ifndef KERNEL_WORKLOAD_ELF_H
#define KERNEL_WORKLOAD_ELF_H

#include <elf.h>

#include "lib/problem.h"

/* The x86-64 ABI's SHN_X86_64_LCOMMON, which <elf.h> lacks. */
#define SHN_LARGE_COMMON 0xff02

struct PACKED elf_header {
    uint8_t magic[4], class, encoding, ident_rest[10];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, phoff, shoff;
    uint32_t flags;
    uint16_t ehsize, phentsize, phnum, shentsize, shnum, shstrndx;
};

struct PACKED elf_segment {
    uint32_t type, flags;
    uint64_t offset, vaddr, paddr, filesz, memsz, align;
};

struct PACKED elf_section {
    uint32_t name, type;
    uint64_t flags, addr, offset, size;
    uint32_t link, info;
    uint64_t addralign, entsize;
};

struct PACKED elf_symbol {
    uint32_t name;
    uint8_t type : 4, binding : 4;
    uint8_t other;
    uint16_t shndx;
    uint64_t value, size;
};

struct PACKED elf_rela {
    uint64_t offset;
    uint32_t type, symbol;
    uint64_t addend;
};

struct elf {
    const uint8_t *data;
    size_t size;
    const struct elf_header *header;
    const struct elf_segment *segments;
    const struct elf_section *sections;
    const struct elf_symbol *symbols; /* each is in a section, or has a reserved SHN_ index */
    size_t segment_count, section_count, symbol_count;
    size_t symbol_names; /* a section's index */
};

bool elf_has_magic(const void *data, size_t size);

/* Whether it claims to be an object file, as opposed to a linked one. */
bool elf_is_relocatable(const void *data, size_t size);

/* A problem of this folder's parsers completes "cannot run 'NAME': ". */
bool elf_open(struct elf *elf, const void *data, size_t size, struct problem *problem);

/* Sets the problem to "it is damaged", with `what` as the reason, and returns false. */
bool elf_damaged(struct problem *problem, const char *what);

/* "" where the file has no valid name. A section's symbol has the section's name. */
const char *elf_section_name(const struct elf *elf, const struct elf_section *section);
const char *elf_symbol_name(const struct elf *elf, const struct elf_symbol *symbol);

/* For a file that has been stripped: makes its exported symbols the ones it has. */
void elf_fall_back_on_dynamic_symbols(struct elf *elf);

/* NULL if it has none. */
const uint8_t *elf_build_id(const struct elf *elf, size_t *size);

/* NULL for a symbol that is undefined, absolute or common. */
const struct elf_section *elf_section_of(const struct elf *elf, const struct elf_symbol *symbol);

/* The defined symbol of that name, a global one if there is one; or NULL. */
const struct elf_symbol *elf_find_symbol(const struct elf *elf, const char *name);

static inline bool elf_is_code(const struct elf_section *section)
{
    return section && section->flags & SHF_ALLOC && section->flags & SHF_EXECINSTR;
}

#endif
