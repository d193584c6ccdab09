/* --keep: the files that a run wrote go into the log, from which the host makes them. */
#ifndef KERNEL_WORKLOAD_LINUX_KEEP_H
#define KERNEL_WORKLOAD_LINUX_KEEP_H

/* For run_enter(), after a run that ended by itself. */
void keep_report(void *unused);

#endif
