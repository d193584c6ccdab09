/* Running one counter with PEBS, and reading its records (SDM volume 3, "Debug Store"). */
#ifndef KERNEL_CHECK_PEBS_BUFFER_H
#define KERNEL_CHECK_PEBS_BUFFER_H

#include "kernel/check/trial.h"

#define PEBS_STATUS_BUFFER BIT(62)

extern const struct facility pebs_facility;

enum pebs_field {
    PEBS_EVENTING_IP,
    PEBS_COUNTERS,
    PEBS_DATA_ADDRESS,
    PEBS_R8,
    PEBS_FIELDS,
};

/* work_load() under one counter, for half a period more than `periods`. Sizes are in records. */
struct pebs_run {
    unsigned periods;
    enum pebs_field field; /* one that the records must have */
    uint64_t event;        /* 0 for pebs_event() */
    unsigned room;         /* 0 for all that there is */
    unsigned threshold;    /* 0 for one that is never reached */
    bool stays_disabled;   /* in IA32_PEBS_ENABLE */
};

/* The rest need the facility open. */
bool pebs_has_field(const struct tested_pmu *pmu, enum pebs_field field);
bool pebs_works_on(const struct pmc *pmc);

/* One that the manual lists for PEBS: work_load()'s branch, or its instructions on the oldest. */
uint64_t pebs_event(const struct tested_pmu *pmu);

/* Returns by how many bytes the index has moved. The counter is stopped again. */
uint64_t pebs_run(const struct pmc *pmc, struct pebs_run run);

/* Of the latest run: */
uint64_t pebs_record_size(void);
uint64_t pebs_records_with(enum pebs_field field, uint64_t value);
uint64_t pebs_bytes_changed_after(unsigned records);

#endif
