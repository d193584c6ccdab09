/* What a C library or libgcc would otherwise supply. */
#ifndef PMU_SUPPORT_H
#define PMU_SUPPORT_H

#include "../ops.h"

#define PMU_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Keeps stores in order as the interrupt handler, which runs on the same CPU, will see them. */
#define PMU_BARRIER() __asm__ volatile("" ::: "memory")

void pmu_zero(void *memory, size_t size);
void pmu_copy(void *to, const void *from, size_t size);

/* 64-bit division, which i386 lacks. `divisor` is from 1 to 2^63. */
uint64_t pmu_divide(uint64_t dividend, uint64_t divisor);

/* value * multiplier / divisor, rounded down, where the product may need 128 bits. */
uint64_t pmu_scale(uint64_t value, uint64_t multiplier, uint64_t divisor);

/* Executes two instructions, one of them a branch, for each of at least one iteration. */
void pmu_spin(uint32_t iterations);

uint64_t pmu_read_tsc(void);

#endif
