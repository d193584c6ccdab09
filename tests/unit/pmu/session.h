/* A few events, planned and run on the mock. */
#ifndef TESTS_UNIT_PMU_SESSION_H
#define TESTS_UNIT_PMU_SESSION_H

#include "tests/unit/pmu/mock.h"

enum {
    SESSION_EVENTS = 24
};

struct session {
    struct mock *mock;
    size_t count, pass_count;
    struct pmu_event events[SESSION_EVENTS];
    struct pmu_placement placements[SESSION_EVENTS];
    struct pmu_pass passes[SESSION_EVENTS];
    struct pmu_sampler sampler;
};

/* Probes the mock, which must be usable, and starts with no events. */
struct session *session_on(struct mock *mock);

struct pmu_event *session_add(struct session *session, enum pmu_generic generic, unsigned rings);
struct pmu_event *session_add_raw(struct session *session, uint64_t select);
void session_add_seven(struct session *session);

/* Returns the number of passes. */
size_t session_plan(struct session *session);

/* Counts `events` in one pass, with no fault. */
struct pmu_counts session_count(struct session *session, size_t pass, uint64_t events);

/* Plans, and asserts that every event on a counter counts 1234 of 1234. Returns the passes. */
size_t session_counts_exactly(struct session *session);

/* Arms and starts the first pass of a new plan. */
void session_sample(struct session *session, const uint64_t *periods);

/* Lets events happen, `step` at a time, and serves each interrupt after `skid` more. */
void session_run_sampled(struct session *session, uint64_t events, uint64_t step, uint64_t skid);

/* The sampler's state for an event. */
struct pmu_sampled_counter *session_counter(struct session *session, size_t event);

#endif
