/* A workload's output waits here until the run is over, since nothing may print in a window. */
#ifndef KERNEL_WORKLOAD_CAPTURE_H
#define KERNEL_WORKLOAD_CAPTURE_H

#include "lib/base.h"

#define STREAM_OUTPUT 1
#define STREAM_ERROR  2

/* Takes scratch memory for the rest of the command. False if there is too little. */
bool capture_create(unsigned hidden_streams);

void capture_clear(void);

/* Costs the same in every run. What does not fit is counted, and left out. */
void capture_write(unsigned stream, const void *bytes, size_t size);

/* Sends what was written since capture_clear() to the log. */
void capture_report(void);

#endif
