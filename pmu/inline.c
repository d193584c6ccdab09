/* A symbol for each of the headers' inline functions, for callers that are not C or C++. */
#define PMU_EXTERN_INLINE
#define PMU_PMI_STEP static

#include "pmu.h"
