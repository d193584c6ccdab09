#ifndef LIB_CRC32_H
#define LIB_CRC32_H

#include "lib/base.h"

/* zlib's CRC-32. Pass 0 for the first piece and the last result for each further one. */
uint32_t crc32_update(uint32_t crc, const void *data, size_t size);

#endif
