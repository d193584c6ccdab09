/* What only the family and the model tell about a core. */
#ifndef KERNEL_CHECK_CORES_H
#define KERNEL_CHECK_CORES_H

#include "kernel/check/tested_pmu.h"

/* Adds features and event codes to a PMU whose identity has been read. */
void cores_describe(struct tested_pmu *pmu);

#endif
