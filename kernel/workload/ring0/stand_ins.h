/*
 * Tells which of the image's stand-ins for the C library a workload calls, with no added
 * instruction: each stub reads its target through a page of its own, and the CPU marks that page as
 * accessed.
 */
#ifndef KERNEL_WORKLOAD_RING0_STAND_INS_H
#define KERNEL_WORKLOAD_RING0_STAND_INS_H

#include "kernel/workload/ring0/link.h"

/* Maps the pages, or marks them unused again. Follows link_write(). False: out of memory. */
bool stand_ins_watch(const struct link *link);

/* Names those that have been called since, in a note. */
void stand_ins_report(const struct link *link, const char *workload);

#endif
