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
    uint64_t bias;       /* run address less ELF address */
    bool user;           /* runs in ring 3 */
    const char *path;    /* among the host's files, or NULL */
    const uint8_t *file; /* a workload's */
    size_t file_size;
    const uint8_t *code; /* the first `code_size` bytes from `start` on */
    size_t code_size;
    const struct symbol *symbols; /* by rising run address */
    size_t symbol_count;
    const struct object *next; /* of the same workload */
};

const struct object *kernel_object(void);

/* In hexadecimal. */
const char *kernel_build_id(void);

/* The image or one of the list `workload` (which may be NULL), whichever holds `address`; else
 * NULL. */
const struct object *object_at(const struct object *workload, uint64_t address);

/* NULL if `object` is, or if no function covers `address`. */
const struct symbol *symbol_at(const struct object *object, uint64_t address);

/* Just past the last byte of a symbol of `object`. */
uint64_t symbol_end(const struct object *object, const struct symbol *symbol);

#endif
