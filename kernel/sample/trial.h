/* Short runs of the image's own code, which show what sampling an event costs on the machine at
 * hand. */
#ifndef KERNEL_SAMPLE_TRIAL_H
#define KERNEL_SAMPLE_TRIAL_H

#include "kernel/sample/sampling.h"

/* How the trial's interrupts came. */
enum delivery {
    DELIVERY_UNTRIED, /* it does not cause the event */
    DELIVERY_NONE,
    DELIVERY_LATE,
    DELIVERY_PROMPT,
};

/* What the counter sees of the image itself. */
struct sampling_cost {
    uint64_t per_sample; /* the handler's entry and exit */
    uint64_t per_run;    /* the way to the workload and back */
    enum delivery delivery;
};

/*
 * Measures the cost for `sampling`'s event and pass. It also doubles `*period` for as long as the
 * handler would leave the workload too little of the machine. Errors are reported.
 */
enum status trial_run(struct sampling *sampling, uint64_t *period, struct sampling_cost *cost);

#endif
