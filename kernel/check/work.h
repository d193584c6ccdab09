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

/* A load of `work_line` and a branch that fuses with nothing, with a known value in R8. */
#define WORK_LOAD_INSTRUCTIONS 3
#define WORK_LOAD_R8           UINT64_C(0x0123456789abcdef)
work_function work_load;
extern const char work_load_load[], work_load_branch[], work_line[];

/* Between the same two writes: a branch that is not taken, and then those of `work_taken`. The last
 * is a call that has not returned. */
#define WORK_TAKEN_BRANCHES 4
void work_branches(uint32_t msr, uint64_t on, uint64_t off);
extern const char work_branches_end[];
extern const struct work_branch {
    const char *from, *to;
} work_taken[WORK_TAKEN_BRANCHES];

/* For an address from a register that may keep flags in its upper 16 bits. */
static inline bool work_is_between(uint64_t recorded, const void *start, const void *end)
{
    return (recorded - (uint64_t)start) % BIT(48) < (uint64_t)end - (uint64_t)start;
}

static inline bool work_is_at(uint64_t recorded, const char *place)
{
    return work_is_between(recorded, place, place + 1);
}

/* Code for ring 3. Each routine pops its argument into RCX and ends in INT3. */
extern const char work_user_start[], work_user_loop[], work_user_rdpmc[], work_user_end[];

#endif
