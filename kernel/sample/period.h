/* Choosing a period from a run that was counted. */
#ifndef KERNEL_SAMPLE_PERIOD_H
#define KERNEL_SAMPLE_PERIOD_H

#include "lib/base.h"

/* One that gives about `hertz` samples a second or, if that is 0, some 5,000 in all; fewer if the
 * run is short. It is at least `shortest`. */
uint64_t period_choose(uint64_t events, uint64_t ticks, uint64_t hertz, uint64_t shortest);

/* A period that shares a factor with a loop's length would sample only some of its instructions. */
uint64_t period_without_small_factor(uint64_t at_least);

#endif
