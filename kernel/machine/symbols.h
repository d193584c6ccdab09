/* Names for code addresses, in the image and in a loaded workload. */
#ifndef KERNEL_MACHINE_SYMBOLS_H
#define KERNEL_MACHINE_SYMBOLS_H

#include "lib/base.h"

struct symbol {
    uint64_t start;
    uint64_t size; /* 0 if unknown: it then reaches to the next symbol */
    const char *name;
};

/* An ELF file in memory. */
struct object {
    const char *name;
    uint64_t start, end;
    uint64_t bias;                /* run address less ELF address */
    bool user;                    /* runs in ring 3 */
    uint32_t crc32;               /* of a workload's file */
    const struct symbol *symbols; /* by rising run address */
    size_t symbol_count;
};

const struct object *kernel_object(void);

/* In hexadecimal. */
const char *kernel_build_id(void);

/* The image or `workload` (which may be NULL), whichever holds `address`; else NULL. */
const struct object *object_at(const struct object *workload, uint64_t address);

/* NULL if `object` is, or if no function covers `address`. */
const struct symbol *symbol_at(const struct object *object, uint64_t address);

/* Just past the last byte of a symbol of `object`. */
uint64_t symbol_end(const struct object *object, const struct symbol *symbol);

#endif
