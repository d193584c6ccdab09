/*
 * nanoBench's counter configuration files. A line is
 *
 *     EVENT.UMASK[.FIELD]... [NAME] [# comment]
 *
 * with the event and the unit mask in hexadecimal, as in `0E.01.CMSK=1.INV STALL_CYCLES`. A
 * counter that only RDMSR can read has its set-up, if any, and its register in place of the code:
 *
 *     [msr_ADDRESS=VALUE[.msr_ADDRESS=VALUE]...] msr_ADDRESS [NAME] [# comment]
 */
#ifndef KERNEL_BENCH_CONFIG_H
#define KERNEL_BENCH_CONFIG_H

#include "lib/problem.h"
#include "pmu/event.h"

#define CONFIG_MAX_SIZE   MIB
#define CONFIG_MAX_NAME   255
#define CONFIG_MAX_WRITES 8

enum config_field {
    CONFIG_CMSK,
    CONFIG_ANY_THREAD,
    CONFIG_EDGE,
    CONFIG_INVERT,
    CONFIG_TAKEN_ALONE,
    CONFIG_COUNTER,
    CONFIG_MSR_3F6H,
    CONFIG_MSR_PF,
    CONFIG_MSR_RSP0,
    CONFIG_MSR_RSP1,
    CONFIG_FIELDS,
};

struct msr_value {
    uint32_t msr;
    uint64_t value;
};

struct config_line {
    char name[CONFIG_MAX_NAME + 1]; /* the code as it was written, if the line has no name */
    uint64_t event, umask;
    unsigned given; /* a bit for each field that the line has */
    /* CTR's has a bit for each counter, and fixed counter n is 32 + n. */
    uint64_t values[CONFIG_FIELDS];
    bool is_flawed;   /* one of those is wrong */
    const char *flaw; /* then the caller's words for that */

    bool reads_msr; /* then these apply instead */
    uint32_t counter_msr;
    unsigned write_count;
    struct msr_value writes[CONFIG_MAX_WRITES];
};

/* Start with `{.next = text}`. */
struct config_reader {
    const char *next;
    unsigned line; /* the number of the line that was read last */
};

enum config_result {
    CONFIG_LINE,
    CONFIG_END,
    CONFIG_FLAWED, /* it has a code and a name, and `problem` says what is wrong with a field */
    CONFIG_BAD,    /* `problem` says why it names no event */
};

enum config_result config_next(struct config_reader *reader, struct config_line *line,
                               struct problem *problem);

/* What this CPU cannot count as the line asks becomes PMU_NOT_SUPPORTED. A line that reads an MSR
 * becomes the TSC, which keeps its place in a plan and takes no counter. */
void config_make_event(const struct config_line *line, const struct pmu_caps *caps,
                       struct pmu_event *event);

#endif
