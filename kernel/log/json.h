/*
 * Writes one JSON object on one line, in ASCII whatever the strings hold. `name` is NULL for the
 * elements of an array.
 */
#ifndef KERNEL_LOG_JSON_H
#define KERNEL_LOG_JSON_H

#include "lib/format.h"

void json_begin(format_sink *sink);
void json_end(void);

/* A byte that is not valid UTF-8 becomes U+FFFD. A NULL `text` leaves the member out. */
void json_string(const char *name, const char *text);
void json_span(const char *name, const char *text, size_t size);

void json_number(const char *name, uint64_t value);
void json_hex(const char *name, uint64_t value);
void json_bool(const char *name, bool value);

/* `digits` is written bare, and must be a valid JSON number. */
void json_decimal(const char *name, const char *digits);

/* `name` is written as it is. */
void json_begin_object(const char *name);
void json_end_object(void);

void json_begin_array(const char *name);
void json_end_array(void);

#endif
