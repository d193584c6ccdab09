/* Choosing sampling periods. Runs repeat exactly, so one counted run tells what rate a period
 * gives, and the period need never change while samples are taken. */
#ifndef KERNEL_SAMPLE_PERIODS_H
#define KERNEL_SAMPLE_PERIODS_H

#include "kernel/measure/measure.h"

#define DEFAULT_SAMPLES 5000

/*
 * From a measurement of the same plan, sets each periods[i] that is 0. Event i then gives about
 * `hertz` samples a second or, if that is 0, DEFAULT_SAMPLES in all; fewer if the run is short.
 * Errors are reported.
 */
enum status periods_choose(const struct measurement *counted, uint64_t hertz, uint64_t *periods);

#endif
