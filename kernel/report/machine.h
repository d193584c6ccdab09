#ifndef KERNEL_REPORT_MACHINE_H
#define KERNEL_REPORT_MACHINE_H

/* Begins a log with its `machine` record. */
void report_machine(void);

/* The same facts for people, as the top of `info`. */
void report_machine_text(void);

void report_cpu_left_out(unsigned cpu, const char *reason);

#endif
