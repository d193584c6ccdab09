/*
 * libpmu: the core performance counters of Intel, AMD, Hygon and Zhaoxin CPUs, for code that runs
 * in ring 0 on x86-64 or i386. This is the one header to include, from C or C++.
 *
 * The library allocates nothing, has no writable globals and calls nothing but the operations
 * that it is given. Each CPU has its own caller-owned `struct pmu`; a function that takes one must
 * run on that CPU and not be moved off it. Functions that take `struct pmu_caps` are pure.
 *
 *     pmu_probe(&pmu, &ops, 0);                                 cpu.h
 *     pmu_event_generic(&pmu.caps, PMU_CYCLES, rings, &event);  event.h
 *     pmu_plan(&pmu.caps, events, count, places, passes, room); plan.h
 *     for each pass: program, start, work, stop, read;          window.h
 *                or: arm, start, work, stop;                    sample.h, overflow.h
 *     pmu_restore(&pmu);
 *
 * Three simpler interfaces follow the probe directly: the seven default events of a CPU or a task
 * (stat.h), single counters that follow tasks (counter.h), and a generated reader (reader.h).
 */
#ifndef PMU_PMU_H
#define PMU_PMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "counter.h"
#include "cpu.h"
#include "event.h"
#include "noise.h"
#include "ops.h"
#include "overflow.h"
#include "plan.h"
#include "reader.h"
#include "sample.h"
#include "slot.h"
#include "stat.h"
#include "window.h"

#ifdef __cplusplus
}
#endif

#endif
