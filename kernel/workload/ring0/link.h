/*
 * Links one relocatable object to run at LINK_BASE: link_layout(), then link_write() into memory
 * that the caller has found for each part.
 */
#ifndef KERNEL_WORKLOAD_RING0_LINK_H
#define KERNEL_WORKLOAD_RING0_LINK_H

#include "kernel/workload/elf.h"

/* Low enough for 32-bit absolute addresses, and clear of what a null pointer can index. */
#define LINK_BASE (4 * MIB)
#define LINK_END  GIB

/*
 * In the order of their addresses, each from the start of a page. Code begins at LINK_BASE with the
 * executable sections in the order of the file; the host's relink.py relies on that.
 */
enum link_part {
    PART_CODE,
    PART_CONSTANTS,
    PART_DATA,
    PART_ZEROED,
    LINK_PARTS,
};

/* Something that the object may leave undefined. */
struct link_import {
    const char *name;
    const void *value; /* a function, or what a variable of pointer size holds */
    bool is_variable;
};

struct link {
    /* The caller's. The arrays are zeroed, with an element for each section or symbol. */
    const struct elf *elf;
    const struct link_import *(*find_import)(const char *name);
    uint64_t *section_addresses; /* stays 0 for a section that is not loaded */
    uint64_t *symbol_addresses;

    struct link_extent {
        uint64_t start, size;
        uint8_t *bytes; /* the caller's, zeroed, for link_write(); none for PART_ZEROED */
    } parts[LINK_PARTS];
    uint64_t code_end; /* of the object's own code, which the imports' stubs follow */
    uint64_t got;      /* has a slot for each symbol */
};

bool link_layout(struct link *link, struct problem *problem);
bool link_write(const struct link *link, struct problem *problem);

/* Where link_write() has put the byte of `address`, which is not in PART_ZEROED. */
uint8_t *link_bytes_at(const struct link *link, uint64_t address);

/* Whether a symbol is an imported function, which is called through a stub. */
bool link_has_stub(const struct link *link, size_t symbol);

/* Where the stub reads its target: in a page above LINK_END, where the caller maps the stub's own
 * page again. */
uint64_t link_stub_target_address(const struct link *link, size_t symbol);

/*
 * Calls `visit` with each constructor's address in the order of their running, until it returns
 * false. Follows link_write().
 */
void link_constructors(const struct link *link, bool (*visit)(void *context, uint64_t address),
                       void *context);

#endif
