/* A workload's own output. */
#ifndef KERNEL_LOG_OUTPUT_H
#define KERNEL_LOG_OUTPUT_H

#include "lib/base.h"

/* Any bytes, as `output` records; a screen gets the end of them as text. `stream` is 1 or 2. */
void log_output(unsigned stream, const char *bytes, size_t size);

#define JSON_MOST_BYTES 4096

/* A field of the first name if the bytes are text, and otherwise one of the second, in base64. */
void json_bytes(const char *text_name, const char *base64_name, const char *bytes, size_t size);

/* RFC 4648's 64. */
extern const char base64_digits[];

#endif
