/* The parts of a workload that are counted on their own, and the places in its code that bound
 * them. */
#ifndef KERNEL_PROBE_REGIONS_H
#define KERNEL_PROBE_REGIONS_H

#include "kernel/log/status.h"
#include "lib/problem.h"

#define MAX_FUNCTION_REGIONS 64
#define MAX_REGIONS          256
#define LONGEST_REGION_NAME  200

struct region {
    const char *name;
    bool is_function;
    bool was_found;
    struct suggestion near; /* for a function that was not */
};

enum site_kind {
    SITE_BEGIN,
    SITE_END,
    SITE_FUNCTION,
    SITE_RESOLVER, /* of an indirect function: it returns the function's address */
    SITE_SETJMP,   /* a longjmp may come to its return address */
    SITE_SET_IP,   /* _Unwind_SetIP(): an exception will come to its second argument */
    SITE_SWITCH,   /* to another stack */
    SITE_EXIT,     /* where a call that is still open must lie further up the stack */
};

struct site {
    uint64_t place; /* an address, or an offset in a file */
    enum site_kind kind;
    unsigned region;
    struct site *next;
};

/* Markers come first, as a breakpoint may lie on top of one. */
struct sites {
    struct site *markers, *functions;
};

/* In scratch memory. The functions come first. */
struct regions {
    size_t count, function_count;
    size_t marker_sites, function_sites;
    bool takes_markers;
    bool has_hidden_unwinder; /* a file can catch exceptions, and has no symbol for that */
    const char *problem;      /* why some site or region is missing, or NULL */
    struct region list[MAX_REGIONS];
};

/* A region for each of `patterns`. Errors are reported. */
enum status regions_create(struct regions **created, const char *const *patterns, size_t count,
                           bool takes_markers);

/* Adds the markers that a .note.bareperf section lists, which lies at `address`. */
void regions_add_markers(struct regions *regions, struct sites *sites, const uint8_t *notes,
                         size_t size, uint64_t address);

/* Returns a bit for each region that asks for a function of this name. */
uint64_t regions_match(struct regions *regions, const char *name);

/* Adds sites for a function that `matches`, or that a jump out of one calls. */
void regions_add_function(struct regions *regions, struct sites *sites, const char *symbol,
                          uint64_t address, bool is_resolver, uint64_t matches);

/* Once all files have been searched. Errors are reported. */
enum status regions_check(const struct regions *regions, const char *workload);

#endif
