/* The limits on a request that docs/limits.md states. */
#ifndef KERNEL_REQUEST_LIMITS_H
#define KERNEL_REQUEST_LIMITS_H

#include "lib/base.h"

#define MAX_REQUEST_SIZE  MIB
#define MAX_WORDS         16384 /* in one command */
#define MAX_REPEATS       100000
#define MAX_SWEEP_POINTS  4096
#define MAX_COMPARED      16
#define MAX_FILES         1024
#define MAX_FILE_NAME     255
#define MAX_CHAIN_DEPTH   127 /* callers in one sample, as in Linux */
#define MAX_SAMPLED_STACK MIB
#define MAX_STACK_WORDS   1024 /* of that, which one sample keeps */
#define MAX_SAMPLE_BUFFER GIB
#define MAX_SAMPLING_HZ   100000000
#define MAX_LIMIT_SECONDS 86400

#endif
