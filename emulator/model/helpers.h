/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prototypes for helpers.inc. */
#ifndef PMU_HELPERS_H
#define PMU_HELPERS_H

#include "cpu.h"

#define HELPER_H "pmu/helpers.inc"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#endif
