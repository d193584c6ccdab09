/*
 * The log: records for programs, result text and notes for people, written to every sink. Only one
 * CPU writes at a time, and never from inside a measuring window.
 */
#ifndef KERNEL_LOG_LOG_H
#define KERNEL_LOG_LOG_H

#include "kernel/log/status.h"
#include "lib/problem.h"

struct log_sink {
    /* Lines end in CRLF, and may arrive in pieces. */
    void (*write)(struct log_sink *sink, const char *bytes, size_t size);
    bool wants_records; /* false for a screen */
    struct log_sink *next;
};

void log_add_sink(struct log_sink *sink);

/* Starts a log, whose first record must be `machine`. Commands are numbered from 0 again. */
void log_begin(void);

/* Closes it with the `end` record. */
void log_end(enum status status);

/* Differs from one log to the next, and is 0 before the first. */
unsigned log_generation(void);

/* Result text; a newline in `pattern` ends the line. Nothing in it can pass for a record. */
void log_text(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Result text, filled to `columns`. Each line starts with `margin` and a field of `label_width`,
 * which holds `label` on the first. Empty text prints nothing. */
void log_paragraph(size_t columns, const char *margin, const char *label, int label_width,
                   const char *text);

/* The shell's prompt and echo: part of a line of text, sent at once, which may hold backspaces. */
void log_echo(const char *text);

/* One line of progress or advice, which the host command sends to stderr. */
void log_note(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Until the command ends, a note that it has given lately is not given again. */
void log_leave_out_repeats(void);

/* What a record holds, as text for the sinks that take no records. It ends its last line. */
void log_screen(const char *bytes, size_t size);

/* Reports an error, as a note and as a record, and returns `status`. */
enum status log_error(enum status status, const char *pattern, ...) PRINTF_LIKE(2, 3);

static inline enum status log_bad_request(const struct problem *problem)
{
    return log_error(STATUS_BAD_REQUEST, "%s", problem->text);
}

/* log_error() for a failed allocation; `purpose` completes "not enough memory for". */
enum status log_out_of_memory(const char *purpose);
void log_set_memory_advice(const char *advice);

/* Makes errors name this place in a request; NULL for none. */
void log_set_source(const char *name, unsigned line_number);

/* Writes the `done` record of the current command, and moves on to the next index. */
void log_command_done(const char *name, enum status status);

/* Open a record, which kernel/log/json.h fills and json_end() closes. A result also carries
 * the index of the current command. */
void log_record(const char *type);
void log_result(const char *type);

/* The same for a line of JSON that is result text and no record. */
void log_json_text(void);

/* After a crash: ends whatever line was being written. */
void log_abandon_line(void);

#endif
