#include "kernel/loader/capture.h"

#include "arch/memory.h"
#include "kernel/report/log.h"
#include "kernel/report/output.h"
#include "lib/libc.h"

#define LARGEST_OUTPUT (16 * MIB)
#define MEMORY_SHARE   16

/* Consecutive writes to one stream. */
struct PACKED piece {
    uint8_t stream;
    uint32_t size;
    char bytes[];
};

static struct {
    char *start, *next, *end;
    struct piece *last;
    uint64_t dropped;
} buffer;

bool capture_create(void)
{
    uint64_t size = min_u64(memory_scratch_available() / MEMORY_SHARE, LARGEST_OUTPUT);

    buffer.start = memory_scratch_raw(size, 1);
    buffer.end = buffer.start + size;
    return buffer.start;
}

void capture_clear(void)
{
    buffer.next = buffer.start;
    buffer.last = NULL;
    buffer.dropped = 0;
}

static bool open_piece(unsigned stream)
{
    if (buffer.last && buffer.last->stream == stream)
        return true;
    if ((size_t)(buffer.end - buffer.next) < sizeof(struct piece))
        return false;
    buffer.last = (struct piece *)buffer.next;
    *buffer.last = (struct piece){.stream = stream};
    buffer.next = buffer.last->bytes;
    return true;
}

void capture_write(unsigned stream, const void *bytes, size_t size)
{
    size_t kept = 0;

    if (!buffer.dropped && open_piece(stream)) {
        kept = min_u64(size, buffer.end - buffer.next);
        memcpy(buffer.next, bytes, kept);
        buffer.next += kept;
        buffer.last->size += kept;
    }
    buffer.dropped += size - kept;
}

void capture_report(void)
{
    for (const char *at = buffer.start; at < buffer.next;) {
        const struct piece *piece = (const struct piece *)at;

        report_output(piece->stream, piece->bytes, piece->size);
        at = piece->bytes + piece->size;
    }
    if (buffer.dropped)
        log_note("the last %'lu bytes of the workload's output are not shown: only %'lu are kept",
                 buffer.dropped, (uint64_t)(buffer.end - buffer.start));
}
