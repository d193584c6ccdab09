#include "tests/unit/pmu/session.h"

#include <string.h>

struct session *session_on(struct mock *mock)
{
    static struct session session;

    memset(&session, 0, sizeof session);
    session.mock = mock;
    mock_ready(mock);
    return &session;
}

struct pmu_event *session_add(struct session *session, enum pmu_generic generic, unsigned rings)
{
    struct pmu_event *event = &session->events[session->count++];
    pmu_event_generic(&session->mock->pmu.caps, generic, rings, event);
    return event;
}

struct pmu_event *session_add_raw(struct session *session, uint64_t select)
{
    struct pmu_event *event = &session->events[session->count++];
    pmu_event_raw(&session->mock->pmu.caps, select, PMU_RING_ALL, event);
    return event;
}

void session_add_seven(struct session *session)
{
    for (unsigned generic = 0; generic < PMU_DEFAULT_EVENTS; generic++)
        session_add(session, generic, PMU_RING_ALL);
}

size_t session_plan(struct session *session)
{
    session->pass_count = pmu_plan(&session->mock->pmu.caps, session->events, session->count,
                                   session->placements, session->passes, SESSION_EVENTS);
    return session->pass_count;
}

struct pmu_counts session_count(struct session *session, size_t pass, uint64_t events)
{
    struct pmu *pmu = &session->mock->pmu;
    struct pmu_window window;
    struct pmu_counts counts;

    assert_int_equal(pmu_program(pmu, &session->passes[pass]), PMU_OK);
    mock_run(session->mock, 77);
    pmu_start(pmu, &session->passes[pass], &window);
    mock_run(session->mock, events);
    pmu_stop(pmu, &session->passes[pass], &window);
    mock_run(session->mock, 99);
    assert_int_equal(pmu_read(pmu, &session->passes[pass], &window, &counts), PMU_OK);
    assert_int_equal(session->mock->faults, 0);
    return counts;
}

size_t session_counts_exactly(struct session *session)
{
    session_plan(session);
    for (size_t i = 0; i < session->count; i++) {
        const struct pmu_placement *placement = &session->placements[i];
        assert_true(pmu_is_placed(placement));
        if (placement->slot < PMU_MAX_COUNTERS)
            assert_int_equal(session_count(session, placement->pass, 1234).value[placement->slot],
                             1234);
    }
    return session->pass_count;
}

void session_sample(struct session *session, const uint64_t *periods)
{
    session_plan(session);
    assert_int_equal(pmu_sampler_arm(&session->sampler, &session->mock->pmu, session->passes,
                                     session->events, periods),
                     PMU_OK);
    pmu_sampler_start(&session->sampler);
}

void session_run_sampled(struct session *session, uint64_t events, uint64_t step, uint64_t skid)
{
    struct mock *mock = session->mock;
    uint64_t waited = 0;

    for (uint64_t done = 0; done < events; done += step) {
        waited = mock->pending ? waited + step : 0;
        mock_run(mock, step);
        if (mock->pending && waited >= skid) {
            mock->pending = false;
            assert_true(pmu_overflow(&session->sampler) & PMU_COUNTER_SLOTS);
        }
    }
    assert_int_equal(mock->faults, 0);
}

struct pmu_sampled_counter *session_counter(struct session *session, size_t event)
{
    return &session->sampler.counter[session->placements[event].slot];
}
