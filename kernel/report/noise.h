#ifndef KERNEL_REPORT_NOISE_H
#define KERNEL_REPORT_NOISE_H

#include "kernel/measure/noise.h"

/* The `noise` record, and a warning if an SMI disturbed a run. */
void report_noise_record(unsigned cpu, const struct noise *noise);

/* The statement for people, as the rest of a line. */
void report_noise_text(const struct noise *noise);

#endif
