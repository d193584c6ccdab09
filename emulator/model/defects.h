/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The deliberate defects, and the places at which they alter what a sound PMU would do. */
#ifndef PMU_DEFECTS_H
#define PMU_DEFECTS_H

#include "events.h"

#define MAX_PLANTED 64

typedef enum Defect {
#define DEFECT(constant, form, vendors, summary) DEFECT_##constant,
#include "defects.def"
#undef DEFECT
    DEFECT_COUNT
} Defect;

typedef struct Planted {
    Defect kind;
    uint64_t first, second; /* its numbers, in the order of its row */
    uint64_t written;       /* what software last put into bits that only read back */
} Planted;

/* Those of one CPU. */
typedef struct Defects {
    uint64_t kinds; /* a bitmap */
    Planted list[MAX_PLANTED];
    unsigned count;
} Defects;

#define FOR_EACH_PLANTED(each, defects)                                                            \
    for (typeof (&(defects)->list[0])(each) = (defects)->list;                                     \
         (each) < (defects)->list + (defects)->count; (each)++)

struct Pmu;
struct Counter;
struct Register;

/* defects.c */

/* `text` has NAME[=FIRST[:SECOND]][@CPU] for each, with + between them. Numbers are hexadecimal. */
bool defects_parse(Defects *defects, const char *text, unsigned cpu_index, Error **errp);
/* The first number of the last defect of a kind, or `otherwise` if there is none. */
uint64_t defect_number(const struct Pmu *pmu, Defect kind, uint64_t otherwise);

/* defective_signals.c */

/* Falsifies an interval's signals. */
void defects_disturb(struct Pmu *pmu, uint64_t *signals);
/* Like counters_quiet_slots(), for defects that strike at a certain moment. */
uint64_t defects_quiet_slots(const struct Pmu *pmu);
/* What general counter `index` counts under this event select. */
Event defects_alter_event(const struct Pmu *pmu, unsigned index, uint64_t selector);
/* Before the instruction is counted. */
void defects_at_cpuid(struct Pmu *pmu);

/* defective_registers.c */

/* False if one is planted in a register that this CPU's model lacks. */
bool defects_check_registers(struct Pmu *pmu, Error **errp);
void defects_alter_register(const struct Pmu *pmu, uint32_t address, struct Register *found);
uint64_t defects_alter_read(const struct Pmu *pmu, uint32_t address, uint64_t value);
uint64_t defects_alter_write(struct Pmu *pmu, uint32_t address, uint64_t value);
/* False if the write is lost. */
bool defects_at_counter_write(struct Pmu *pmu, struct Counter *counter, uint64_t value);
/* `started` has the global bits of the counters that a write has just started. */
void defects_at_start(struct Pmu *pmu, uint64_t started);
uint64_t defects_alter_rdpmc(const struct Pmu *pmu, const struct Counter *counter);

#endif
