/* What counting regions needs of a Linux program. */
#ifndef KERNEL_WORKLOAD_LINUX_PROBING_H
#define KERNEL_WORKLOAD_LINUX_PROBING_H

#include "kernel/probe/probes.h"

extern const struct code_access program_code_access;

#endif
