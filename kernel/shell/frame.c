#include "kernel/shell/frame.h"

#include "lib/crc32.h"
#include "lib/string.h"

#define CONTROL_C 0x03

static int base64_value(uint8_t c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (is_digit(c))
        return c - '0' + 52;
    if (c == '+' || c == '/')
        return c == '+' ? 62 : 63;
    return -1;
}

static void take_digit(struct frame_reader *reader, uint8_t c)
{
    int value = base64_value(c);

    if (value < 0) {
        reader->damaged |= c != '=';
        return;
    }
    reader->bits = reader->bits << 6 | value;
    reader->bit_count += 6;
    if (reader->bit_count < 8)
        return;
    reader->bit_count -= 8;
    if (reader->size < sizeof(reader->bytes))
        reader->bytes[reader->size++] = reader->bits >> reader->bit_count;
    else
        reader->damaged = true;
}

static enum frame_result finish(const struct frame_reader *reader, struct frame *frame)
{
    if (reader->damaged || reader->size < FRAME_HEADER_SIZE + FRAME_CRC_SIZE)
        return FRAME_DAMAGED;
    size_t covered = reader->size - FRAME_CRC_SIZE;

    *frame = (struct frame){
        .kind = reader->bytes[0],
        .number = load_le(reader->bytes + 1, 4),
        .payload = reader->bytes + FRAME_HEADER_SIZE,
        .size = covered - FRAME_HEADER_SIZE,
        .crc = load_le(reader->bytes + covered, FRAME_CRC_SIZE),
    };
    return frame->crc == crc32_update(0, reader->bytes, covered) ? FRAME_WHOLE : FRAME_DAMAGED;
}

enum frame_result frame_take(struct frame_reader *reader, uint8_t byte, struct frame *frame)
{
    if (byte == FRAME_START) {
        reader->inside = true;
        reader->damaged = false;
        reader->size = reader->bit_count = 0;
        return FRAME_PENDING;
    }
    if (byte == '\r' || byte == '\n' || byte == CONTROL_C)
        reader->inside = false;
    if (!reader->inside)
        return FRAME_OUTSIDE;
    if (byte != FRAME_END) {
        take_digit(reader, byte);
        return FRAME_PENDING;
    }
    reader->inside = false;
    return finish(reader, frame);
}
