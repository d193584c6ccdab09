/* All that one command holds on one CPU while it measures there. */
#ifndef KERNEL_MEASURE_CONTEXT_H
#define KERNEL_MEASURE_CONTEXT_H

#include "kernel/measure/exactness.h"
#include "kernel/measure/plan.h"
#include "kernel/measure/window.h"
#include "kernel/probe/tally.h"
#include "pmu/extra/lbr.h"
#include "pmu/extra/precise.h"

struct context {
    unsigned cpu;
    struct pmu pmu;
    struct pmu_precise precise; /* these two are probed only for `record` */
    struct pmu_lbr lbr;
    struct plan plan; /* the events, as this CPU understands them */
    struct thread thread;
    struct window window;
    struct exactness exactness;
    struct tally tally;       /* if the workload has regions */
    struct context *teammate; /* that of the thread's */
};

#define FOR_EACH_CONTEXT(each, lead)                                                               \
    for (struct context * (each) = (lead); (each); (each) = (each)->teammate)

#endif
