/*
 * What the host says about its files and its input. In a rehearsal the answers come over a virtio
 * console, and are kept for the runs that follow. Where there is no host, they come from a file
 * that holds them one after the other. docs/programs.md has the format.
 */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_VIEW_H
#define KERNEL_WORKLOAD_LINUX_FILES_VIEW_H

#include "lib/base.h"

#define VIEW_FILE "bareperf.view"

enum question {
    ASK_CALLER,     /* a struct caller */
    ASK_ATTRIBUTES, /* a struct attributes */
    ASK_LISTING,    /* for each entry, its d_type and its name with a NUL */
    ASK_CONTENT,
    /* The path has three numbers: the piece, how often it was asked for before, and the nanoseconds
     * after which the answer is EAGAIN. An empty piece is the end. */
    ASK_INPUT,
    ASK_NAMES, /* of a file's functions, as in kernel/workload/sites.h */
};

/* A question is this and its path, with `size` the most that the answer may have. An answer is
 * this, the path and `size` bytes. */
struct PACKED message {
    uint32_t question, error;
    uint32_t path_size; /* with one or more NULs */
    uint64_t size;
};

enum input_kind {
    INPUT_NONE,
    INPUT_STREAM,
    INPUT_FILE, /* its content and attributes are under this path */
};

#define INPUT_PATH "/dev/stdin"

struct PACKED caller {
    uint32_t user, group, umask;
    uint32_t input; /* enum input_kind */
    char folder[];
};

enum given_file {
    GIVEN_NONE,
    GIVEN_SAME,  /* a --file has this name and content */
    GIVEN_OTHER, /* one has this name, and hides it */
};

struct PACKED attributes {
    uint32_t mode, user, group, links;
    uint64_t size, modified; /* in ns */
    uint16_t given;          /* enum given_file */
    uint16_t is_callers_group;
    char target[]; /* of a link; for a file with several names, the first that was asked for */
};

struct answer {
    uint32_t error;
    uint64_t size;
    const void *data;
};

/* For each command. A `sealed` one has only the input. */
void view_open(bool sealed);

/* Whether the host's files are out of sight, by wish or for want of a host. */
bool view_is_sealed(void);

/* Whether a rehearsal can find any file that the host has. */
bool view_has_host(void);

/* NULL if there is no answer to be had. Texts in an answer end within it. */
const struct answer *view_ask(enum question question, const char *path);

const struct caller *view_caller(void);

/* Reads the message at `*offset` and moves past it. False if it is damaged. */
bool view_parse(const uint8_t *data, uint64_t size, uint64_t *offset, enum question *question,
                const char **path, struct answer *answer);

#endif
