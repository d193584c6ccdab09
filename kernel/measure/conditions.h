/* The state of the machine that a command asks for while it measures. */
#ifndef KERNEL_MEASURE_CONDITIONS_H
#define KERNEL_MEASURE_CONDITIONS_H

#include "arch/paging.h"
#include "kernel/log/status.h"
#include "kernel/machine/cpu_set.h"
#include "kernel/measure/tuning.h"

#define PREFETCHERS_OFF 2 /* the second of the words of --prefetchers */

/* 0 or NULL for an option that was not given. */
struct condition_options {
    unsigned speed; /* enum speed */
    unsigned prefetchers;
    unsigned page_size; /* enum page_size */
    const char *memory_node;
};

/* What holds on one CPU. */
struct conditions {
    enum speed speed;
    const char *speed_control;  /* unless that is untouched */
    const char *speed_obstacle; /* if it is untouched for want of a way */
    bool prefetchers_are_off;
    enum page_size page_size;
    unsigned node, memory_node;
};

/*
 * Sets the clock and the prefetchers of every CPU, as cores share them. It is an error, and is
 * reported, if one of `measuring` cannot have what an option asks. conditions_end() always follows,
 * before scratch memory is released.
 */
enum status conditions_begin(const struct condition_options *options,
                             const struct cpu_set *measuring);
void conditions_end(void);

/* For the calling CPU. */
struct conditions conditions_now(void);

const char *speed_name(enum speed speed);

#endif
