/* Short visits to ring 3, by one CPU at a time. */
#ifndef KERNEL_CHECK_USER_H
#define KERNEL_CHECK_USER_H

#include "kernel/check/work.h"

/* Maps the code and its stack in scratch memory. False: out of memory. */
bool user_work_prepare(void);

/* work_loop() in ring 3. */
work_function user_work_loop;

/* RDPMC in ring 3. Returns the vector of its exception, or NO_EXCEPTION and the value. */
#define NO_EXCEPTION 256
unsigned user_work_rdpmc(uint32_t index, uint64_t *value);

#endif
