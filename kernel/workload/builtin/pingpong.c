/* Core-to-core latency: each two CPUs of a team hand one cache line back and forth. */
#include "kernel/log/log.h"
#include "kernel/workload/builtin/builtin.h"
#include "kernel/workload/team.h"

/* Intel's cores fetch lines in pairs. */
static struct ball {
    _Alignas(128) uint64_t hits;
} * balls;

static void pingpong(uint64_t round_trips)
{
    const struct thread *thread = thread_current();
    uint64_t *hits = &balls[thread->index / 2].hits;
    uint64_t own_turn = thread->index % 2;

    /* There is no PAUSE, which would add up to 140 cycles. */
    for (; own_turn < 2 * round_trips; own_turn += 2) {
        while (__atomic_load_n(hits, __ATOMIC_ACQUIRE) != own_turn)
            continue;
        __atomic_store_n(hits, own_turn + 1, __ATOMIC_RELEASE);
    }
}

static enum status prepare(struct workload *workload, struct thread *lead)
{
    (void)workload;
    if (lead->team_size % 2)
        return log_error(STATUS_BAD_REQUEST, "pingpong needs CPUs in pairs that run at once, as "
                                             "with `--smp 2 stat -C 0,1 --together pingpong`");
    for (unsigned i = 0; i < lead->team_size / 2; i++)
        balls[i].hits = 0;
    return STATUS_OK;
}

bool pingpong_set_up(struct workload *workload, uint64_t round_trips)
{
    balls = builtin_map_buffer(workload, MAX_CPUS / 2 * sizeof(*balls));
    workload->entry = (uint64_t)pingpong;
    workload->arguments[0] = workload->step_count = round_trips;
    workload->step_name = "round trip";
    workload->prepare = prepare;
    workload->shares_memory = true;
    return balls;
}
