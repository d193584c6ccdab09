#ifndef KERNEL_WORKLOAD_LINUX_CALL_NAMES_H
#define KERNEL_WORKLOAD_LINUX_CALL_NAMES_H

#include "lib/base.h"

struct call_name {
    char text[32];
};

/* As in Linux 6.1, or "unknown". */
struct call_name system_call_name(uint32_t number);

#endif
