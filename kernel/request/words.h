/*
 * Splits a request into commands and words as a POSIX shell would, with no expansion. Commands end
 * at a line end (LF, CRLF or CR) or a `;`, and `#` at the start of a word begins a comment.
 */
#ifndef KERNEL_REQUEST_WORDS_H
#define KERNEL_REQUEST_WORDS_H

#include "kernel/request/limits.h"
#include "lib/problem.h"

/* Start with `{.next = text, .line = 1}`. */
struct word_reader {
    const char *next;
    unsigned line;
};

struct words {
    char *storage; /* the caller's, a byte longer than the text */
    unsigned line; /* where the command starts */
    int count;
    char *word[MAX_WORDS + 1]; /* ends with NULL */
};

enum words_result {
    WORDS_COMMAND,
    WORDS_END,
    WORDS_BAD, /* `problem` is set, and the reader stands at what can be run next */
};

enum words_result words_next(struct word_reader *reader, struct words *words,
                             struct problem *problem);

#endif
