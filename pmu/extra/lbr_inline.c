/* The inline functions of lbr.h, as symbols for callers that are not C or C++. */
#define PMU_LBR_INLINE

#include "lbr.h"
