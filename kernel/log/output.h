/* A workload's own output. */
#ifndef KERNEL_LOG_OUTPUT_H
#define KERNEL_LOG_OUTPUT_H

#include "lib/base.h"

/* Any bytes, as `output` records; a screen gets the end of them as text. `stream` is 1 or 2. */
void log_output(unsigned stream, const char *bytes, size_t size);

/* RFC 4648's 64. */
extern const char base64_digits[];

#endif
