/* A second CPU that runs jobs on its own PMU while a check watches from the first. */
#ifndef KERNEL_CHECK_PEER_H
#define KERNEL_CHECK_PEER_H

#include "kernel/check/pmi.h"

struct peer;
typedef void peer_job(struct peer *peer);

struct peer {
    unsigned cpu;
    struct tested_pmu pmu;
    struct pmi_watch pmi;
    peer_job *_Atomic job; /* NULL again once it is done */
    _Atomic bool dismissed, faulted;
};

/* On the CPU of the peer `argument`: opens its PMU, runs jobs until dismissed, closes it. */
void peer_serve(void *argument);

/*
 * Runs `job` on the peer and waits. Returns how many instructions the wait took, less a constant
 * few. If the peer faults or does not answer, the calling check ends in an error.
 */
uint64_t peer_run(struct peer *peer, peer_job *job);

/* A job that does nothing. After it the peer's PMU is open. */
peer_job peer_ready;

#endif
