/*
 * Events that no core counter counts, and that are read on both sides of the window: the top-down
 * register, energy and Zen's L3. In its pass, each borrows a slot for which the CPU has no counter.
 */
#ifndef KERNEL_MEASURE_SIDES_H
#define KERNEL_MEASURE_SIDES_H

#include "kernel/log/status.h"
#include "lib/base.h"
#include "pmu/events/events.h"
#include "pmu/extra/extra.h"

struct cpu_set;
struct plan;

struct side_event {
    enum side_kind {
        SIDE_NONE,
        SIDE_TOPDOWN,
        SIDE_ENERGY,
        SIDE_L3,
    } kind;
    unsigned index; /* the field, the domain, or once it is placed the L3's counter */
    struct pmu_energy_meter meter;
    bool is_running, has_failed;
    uint32_t first_reading;
    uint64_t sum; /* of the spans of this run that are over */
};

/* The note of a row that has no value because another CPU of the team has it. */
extern const char side_is_read_elsewhere[];

/* By the text of an event that the library has refused. `event` then gets an L3 event's select. */
enum side_kind side_recognise(struct side_event *side, struct pmu_event *event,
                              const struct pmu_event_label *label);

/* perf's name for the top-down register's field or the energy's domain; NULL past the last. */
const char *side_name(enum side_kind kind, unsigned index);

/* Why this machine cannot read it, or NULL. */
const char *side_lack(struct side_event *side, const struct pmu_event *event, struct pmu *pmu);

/* plan_passes(), which also finds a pass for a side event that is in a group. */
enum status sides_plan_passes(struct plan *plan, const struct pmu_caps *caps);

/* After that. Of a `team` of CPUs that run at once, the first reads what several share. */
void sides_place(struct plan *plan, struct pmu *pmu, const struct cpu_set *team);

/* After the pass is programmed, and after it is read. It need not be one of the plan's. */
void sides_start(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu);
void sides_switch(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu, bool on);
void sides_stop(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu,
                struct pmu_counts *counts);

#endif
