/* Work whose counts are known from its source, kernel/check/work.asm. Amounts are at least 1. */
#ifndef KERNEL_CHECK_WORK_H
#define KERNEL_CHECK_WORK_H

#include "lib/base.h"

typedef void work_function(uint64_t amount);

/* What each iteration does, the loop's own two instructions and one branch included: */
work_function work_loop;       /* 2 instructions, 1 branch */
work_function work_calls;      /* 4 instructions, 3 branches: a call and a return */
work_function work_untaken;    /* 4 instructions, 2 branches, one of them never taken */
work_function work_cpuid;      /* 4 instructions, one of which every hypervisor intercepts */
work_function work_multiplies; /* 4 multiplications, each waiting for the last */
work_function work_random;     /* 2 branches, one of them on a random bit */
work_function work_flushed;    /* a load from a line that was just flushed */
work_function work_cached;     /* the same without the flush */

#define WORK_CACHED_INSTRUCTIONS 6

/* One REP STOSB of `amount` bytes, at most WORK_STRING_SIZE. */
#define WORK_STRING_SIZE 8192
work_function work_string;

/* Spins while `*word` is `value`, at most `limit` times, and returns how many times are left. */
#define WORK_WAIT_INSTRUCTIONS 4
uint64_t work_wait(const volatile void *word, uint64_t value, uint64_t limit);
extern const char work_wait_end[];

/* Writes `on` and then `off` to an MSR, with 2 * amount + 2 instructions between the WRMSRs. */
void work_between_writes(uint32_t msr, uint64_t on, uint64_t off, uint64_t amount);

/* Code for ring 3. Each routine pops its argument into RCX and ends in INT3. */
extern const char work_user_start[], work_user_loop[], work_user_rdpmc[], work_user_end[];

#endif
