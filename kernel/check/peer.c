#include "kernel/check/peer.h"

#include "arch/guard.h"

/* Seconds on any CPU: a host may well keep a virtual one waiting for a while. */
#define WAIT_SPINS UINT64_C(20000000000)

static void run_job(void *argument)
{
    struct peer *peer = argument;

    peer->job(peer);
}

/* This wait is bounded by the check on the other CPU, whose own waits all are. */
void peer_serve(void *argument)
{
    struct peer *peer = argument;

    tested_pmu_open(&peer->pmu);
    tested_pmu_reset(&peer->pmu);
    while (!peer->dismissed) {
        if (!peer->job) {
            spin_pause();
            continue;
        }
        peer->faulted = !guard_call(run_job, peer, NULL);
        pmi_unwatch();
        peer->job = NULL;
    }
    tested_pmu_close(&peer->pmu);
}

uint64_t peer_run(struct peer *peer, peer_job *job)
{
    peer->job = job;

    uint64_t left = work_wait(&peer->job, (uint64_t)job, WAIT_SPINS);

    if (!left || peer->faulted)
        __builtin_trap();
    return (WAIT_SPINS - left) * WORK_WAIT_INSTRUCTIONS;
}

void peer_ready(struct peer *peer)
{
    (void)peer;
}
