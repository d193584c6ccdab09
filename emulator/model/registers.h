/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a vendor's file tells msr.c what an MSR is. */
#ifndef PMU_REGISTERS_H
#define PMU_REGISTERS_H

#include "pmu.h"

typedef enum RegisterKind {
    REGISTER_FOREIGN, /* not the model's: QEMU answers */
    REGISTER_ABSENT,  /* the model's, but this CPU lacks it */
    REGISTER_PLAIN,   /* holds what is written */
    REGISTER_CONSTANT,
    REGISTER_COUNTER,
    REGISTER_COUNTER_LOW, /* a write takes the low half and extends its sign */
    REGISTER_CLEAR_BITS,  /* reads 0; a write clears bits of the storage */
    REGISTER_SET_BITS,
    REGISTER_STICKY, /* holds every bit that was ever written */
    REGISTER_METRICS,
    REGISTER_PREDICTION_BARRIER, /* cannot be read */
} RegisterKind;

typedef struct Register {
    RegisterKind kind;
    uint64_t *storage;
    Counter *counter;
    uint64_t constant;
    uint64_t valid; /* the bits that a write may set */
    bool lenient;   /* an invalid write loses its invalid part instead of raising #GP */
    bool (*accepts)(Pmu *pmu, uint64_t value); /* among those values; NULL takes all */
    void (*after_write)(Pmu *pmu);             /* or NULL */
} Register;

/* Each looks at its vendor's addresses, whichever CPU is modelled. */
Register intel_register(Pmu *pmu, uint32_t address);
Register amd_register(Pmu *pmu, uint32_t address);
/* Clocks, filters and controls around the counters, which the defects leave alone. */
Register related_register(Pmu *pmu, uint32_t address);
Register pebs_register(Pmu *pmu, uint32_t address);
Register ibs_register(Pmu *pmu, uint32_t address);
Register lbr_register(Pmu *pmu, uint32_t address);
Register energy_register(Pmu *pmu, uint32_t address);
Register speed_register(Pmu *pmu, uint32_t address);

/* The counter that RDPMC reads, or NULL. */
Counter *amd_rdpmc_counter(Pmu *pmu, uint32_t index);
Counter *intel_rdpmc_counter(Pmu *pmu, uint32_t index);

static inline Counter *general_counter(Pmu *pmu, uint32_t index)
{
    return index < MAX_GENERAL && (pmu->core->general & BIT(index)) ? &pmu->general[index] : NULL;
}

static inline Register plain_register(uint64_t *storage, uint64_t valid)
{
    return (Register){.kind = REGISTER_PLAIN, .storage = storage, .valid = valid};
}

static inline Register constant_register(uint64_t value)
{
    return (Register){.kind = REGISTER_CONSTANT, .constant = value};
}

static inline Register bits_register(RegisterKind kind, uint64_t *storage, uint64_t valid)
{
    return (Register){.kind = kind, .storage = storage, .valid = valid};
}

static inline Register only_if(bool exists, Register found)
{
    return exists ? found : (Register){.kind = REGISTER_ABSENT};
}

static inline Register counter_register(RegisterKind kind, Counter *counter, uint64_t valid)
{
    return only_if(counter, (Register){.kind = kind, .counter = counter, .valid = valid});
}

static inline Register selector_register(Counter *counter, uint64_t valid)
{
    return only_if(counter, plain_register(counter ? &counter->selector : NULL, valid));
}

#endif
