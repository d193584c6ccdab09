/* What only the family and the model tell about a core. */
#ifndef KERNEL_CHECK_CORES_H
#define KERNEL_CHECK_CORES_H

#include "kernel/check/tested_pmu.h"

/* Adds features and event codes to a PMU whose identity has been read. */
void cores_describe(struct tested_pmu *pmu);

/* Whether the CPU's model is in a list that ends with 0. */
bool cores_include(const uint8_t *models, const struct tested_pmu *pmu);

#endif
