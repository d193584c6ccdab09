/* Provoking performance interrupts on the calling CPU, and noting what arrives. */
#ifndef KERNEL_CHECK_PMI_H
#define KERNEL_CHECK_PMI_H

#include "arch/apic.h"
#include "arch/traps.h"
#include "kernel/check/pmc.h"

#define PMI_MAX_ARMED 2
#define PMI_MAX_SKIDS 256

/* For work_wait(). Zen's interrupts have been seen tens of thousands of branches late. */
#define PMI_AWAIT_SPINS 500000

struct pmi_watch {
    uint32_t lvt;
    bool leaves_lvt;  /* the handler does not rewrite the entry */
    uint64_t reloads; /* how often it starts another period before it stops the counter */
    const struct pmc *volatile armed[PMI_MAX_ARMED];

    volatile uint64_t interrupts;
    volatile uint64_t overflows;   /* counters that the handler found wrapped */
    volatile uint64_t unexplained; /* interrupts with none */
    uint64_t skids[PMI_MAX_SKIDS]; /* what those counters held */
    struct {
        uint32_t lvt;
        uint64_t status, rip, cs;
    } first; /* as the first interrupt found them */
};

/* Clears `watch`, installs the handler and writes `lvt` to the APIC. The driver undoes it. */
void pmi_watch(struct pmi_watch *watch, uint32_t lvt);
void pmi_unwatch(void);

/* Starts the counter `period` below its overflow. `select` needs its own interrupt bit. */
void pmi_arm(struct pmi_watch *watch, const struct pmc *pmc, uint64_t select, uint64_t period);

/* Works until `overflows` have been handled. False if one takes longer than any known skid. */
bool pmi_await(struct pmi_watch *watch, uint64_t overflows);

/* Works long enough for an interrupt that should not come to come. */
void pmi_linger(void);

/* One overflow of any event from start to end: arms, awaits it if `wanted`, lingers and stops. */
void pmi_provoke(struct pmi_watch *watch, const struct pmc *pmc, uint64_t select, bool wanted);

#endif
