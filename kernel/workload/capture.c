#include "kernel/workload/capture.h"

#include "arch/memory.h"
#include "kernel/log/log.h"
#include "kernel/log/output.h"
#include "lib/libc.h"

#define LARGEST_OUTPUT (16 * MIB)
#define MEMORY_SHARE   16

/* Consecutive writes to one stream. */
struct PACKED piece {
    uint8_t stream;
    uint32_t size;
    char bytes[];
};

/* The time limit may stop a write at any point, so each is made visible by one last store. */
static struct {
    struct piece *first, *last;
    uint64_t size, dropped;
    unsigned hidden_streams;
} buffer;

bool capture_create(unsigned hidden_streams)
{
    buffer.hidden_streams = hidden_streams;
    buffer.size = min_u64(memory_scratch_available() / MEMORY_SHARE, LARGEST_OUTPUT);
    buffer.first = memory_scratch_raw(sizeof(struct piece) + buffer.size, 1);
    return buffer.first;
}

void capture_clear(void)
{
    *buffer.first = (struct piece){.stream = STREAM_OUTPUT};
    buffer.last = buffer.first;
    buffer.dropped = 0;
}

static char *end_of(struct piece *piece)
{
    return piece->bytes + piece->size;
}

static uint64_t room(void)
{
    return buffer.dropped ? 0 : buffer.first->bytes + buffer.size - end_of(buffer.last);
}

void capture_write(unsigned stream, const void *bytes, size_t size)
{
    if (buffer.last->stream != stream && room() >= sizeof(struct piece)) {
        struct piece *piece = (struct piece *)end_of(buffer.last);

        *piece = (struct piece){.stream = stream};
        __atomic_store_n(&buffer.last, piece, __ATOMIC_RELEASE);
    }
    size_t kept = buffer.last->stream == stream ? min_u64(size, room()) : 0;

    memcpy(end_of(buffer.last), bytes, kept);
    buffer.last->size += kept;
    buffer.dropped += size - kept;
}

void capture_report(void)
{
    for (struct piece *piece = buffer.first; piece <= buffer.last;
         piece = (struct piece *)end_of(piece))
        if (!(buffer.hidden_streams & BIT(piece->stream)))
            log_output(piece->stream, piece->bytes, piece->size);
    if (buffer.dropped && !buffer.hidden_streams)
        log_note("the last %'lu bytes of the workload's output are not shown: only %'lu are kept",
                 buffer.dropped, buffer.size);
}
