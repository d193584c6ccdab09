/* The ELF notes that say where a file's markers are. docs/regions.md has the format. */
#ifndef KERNEL_PROBE_MARKER_NOTE_H
#define KERNEL_PROBE_MARKER_NOTE_H

#include "lib/base.h"

#define MARKER_SECTION ".note.bareperf"

/* NOP DWORD [RAX + RAX + 0] */
#define MARKER_BYTES "\x0f\x1f\x84\0\0\0\0\0"
#define MARKER_SIZE  8

struct marker_note {
    const char *name; /* NULL in a note of another kind */
    bool is_end;
    int64_t distance; /* of the marker from the section's start */
};

/* Reads the note at `*offset` and moves past it. False if it is damaged. */
bool marker_note_read(const uint8_t *section, size_t size, size_t *offset,
                      struct marker_note *note);

#endif
