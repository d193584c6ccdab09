/* Many numbers as a short text, for a slow serial line. docs/log.md has the format. */
#ifndef KERNEL_LOG_PACKER_H
#define KERNEL_LOG_PACKER_H

#include "lib/base.h"

#define LONGEST_PACKED_NUMBER 13 /* digits */

/* Returns where its digits end. */
char *pack_number(char *text, uint64_t number);

#define PACKER_PLACES 65521

/* A value is expected to be the last that had its field and its key, and is left out if it is. */
struct packer {
    char *text;         /* or NULL, to find only the size */
    uint64_t *expected; /* PACKER_PLACES of them, zeroed */
    size_t size;
    uint64_t run; /* of values that were as expected */
};

/* `value` is signed. */
void packer_put(struct packer *packer, unsigned field, uint64_t key, uint64_t value);

/* Returns the size of the text. */
size_t packer_finish(struct packer *packer);

#endif
