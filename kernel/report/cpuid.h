#ifndef KERNEL_REPORT_CPUID_H
#define KERNEL_REPORT_CPUID_H

#include "lib/base.h"

/* A `cpuid` record for each leaf of the calling CPU, but for that of a serial number. */
void report_cpuid_records(void);

#endif
