/* What the embedder supplies, and what the library answers. */
#ifndef PMU_OPS_H
#define PMU_OPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMU_INLINE static inline __attribute__((always_inline))

/*
 * The definition of a function that C and C++ always inline, and that other languages call in the
 * library, for which inline.c compiles it once more. bindgen goes by the plain prototype before it.
 */
#ifndef PMU_EXTERN_INLINE
#define PMU_EXTERN_INLINE extern inline __attribute__((gnu_inline, always_inline))
#endif

/* UINT64_C(1). Constants are made from this, as bindgen reads no cast and no macro's argument. */
#if __SIZEOF_LONG__ == 8
#define PMU_ONE 1ul
#else
#define PMU_ONE 1ull
#endif

enum pmu_result {
    PMU_OK,
    PMU_ERROR_ARGUMENT,    /* a bad argument, or a call out of order */
    PMU_ERROR_UNUSABLE,    /* there is no working PMU: see pmu_cause_text() */
    PMU_ERROR_UNSUPPORTED, /* this CPU, counter or table of operations cannot do that */
    PMU_ERROR_BUSY,        /* every counter that could do it is taken */
    PMU_ERROR_REJECTED,    /* the CPU or hypervisor raised #GP on a register access */
    PMU_ERROR_WRONG_CPU,   /* the counters in question are running on another CPU */
};

/* A static phrase for a result. */
const char *pmu_result_text(enum pmu_result result);

struct pmu_cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/*
 * Set `size` to sizeof(struct pmu_ops): members added later read as NULL for older embedders.
 * Every operation acts on the calling CPU and gets `context` back.
 */
struct pmu_ops {
    size_t size;
    void *context;
    void (*cpuid)(void *context, uint32_t leaf, uint32_t subleaf, struct pmu_cpuid *out);
    /* These two must survive #GP and return false for it. */
    bool (*read_msr)(void *context, uint32_t msr, uint64_t *value);
    bool (*write_msr)(void *context, uint32_t msr, uint64_t value);
    /* For sampling only: rewrite the local APIC's LVT performance entry with its mask clear. */
    void (*unmask_pmi)(void *context);
    /* For task switching only: set or clear CR4.PCE. */
    void (*set_user_rdpmc)(void *context, bool allowed);
};

#endif
