/*
 * The frames in which the host command sends a request to the shell, as docs/shell.md describes:
 *
 *     FRAME_START, base64 of (kind: 1 byte, number: 4, payload, CRC-32 of those: 4), FRAME_END
 *
 * Numbers are little-endian. Nothing needs an eighth bit, a line end, XON, XOFF or a tilde.
 */
#ifndef KERNEL_SHELL_FRAME_H
#define KERNEL_SHELL_FRAME_H

#include "lib/base.h"

#define FRAME_START       0x1f
#define FRAME_END         '.'
#define FRAME_MAX_PAYLOAD 3072
#define FRAME_HEADER_SIZE 5
#define FRAME_CRC_SIZE    4

struct frame {
    uint8_t kind;
    uint32_t number;
    const uint8_t *payload; /* in the reader, until it takes another byte */
    size_t size;
    uint32_t crc; /* names the frame in the answer */
};

/* Starts out zeroed. */
struct frame_reader {
    bool inside, damaged;
    uint32_t bits;
    unsigned bit_count;
    size_t size;
    uint8_t bytes[FRAME_HEADER_SIZE + FRAME_MAX_PAYLOAD + FRAME_CRC_SIZE];
};

enum frame_result {
    FRAME_OUTSIDE, /* the byte is a keystroke; Enter and ^C are, even in an unfinished frame */
    FRAME_PENDING,
    FRAME_WHOLE,
    FRAME_DAMAGED,
};

/* Fills in `frame` for FRAME_WHOLE. It takes a few instructions for any byte but a frame's last. */
enum frame_result frame_take(struct frame_reader *reader, uint8_t byte, struct frame *frame);

#endif
