/* Text files as editors save them, and the UTF-8 that the image works in. */
#ifndef LIB_UNICODE_H
#define LIB_UNICODE_H

#include "lib/base.h"

#define REPLACEMENT_CHARACTER 0xfffdu

/* Enough room for text_decode() of `size` bytes. */
#define TEXT_DECODED_SIZE(size) ((size) / 2 * 3 + 4)

/*
 * Converts UTF-8 or UTF-16 of either byte order, with or without a byte-order mark, to terminated
 * UTF-8. Line ends stay as they are; NUL and Ctrl-Z padding at the end is dropped. Returns false
 * when the data holds other NUL characters, and so is not text.
 */
bool text_decode(const void *data, size_t size, char *text);

/* The character at `*text`, which is advanced past it but not past `end`. A byte that is not valid
 * UTF-8 gives REPLACEMENT_CHARACTER. */
uint32_t utf8_next(const char **text, const char *end);

#endif
