#include "kernel/log/output.h"

#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "lib/unicode.h"

#define RECORD_BYTES 3072

/* More would only scroll away, and a framebuffer scrolls slowly. */
#define SCREEN_BYTES (16 * KIB)

const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool is_text(const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        uint32_t c = utf8_next(&bytes, end);

        if (c == REPLACEMENT_CHARACTER || (c < ' ' && c != '\n' && c != '\r' && c != '\t'))
            return false;
    }
    return true;
}

static void put_base64(const char *name, const uint8_t *bytes, size_t size)
{
    char text[(JSON_MOST_BYTES + 2) / 3 * 4];
    size_t length = 0;

    for (size_t at = 0; at < size; at += 3) {
        unsigned count = min_u64(size - at, 3);
        uint32_t group = __builtin_bswap32(load_le(bytes + at, count));

        for (unsigned i = 0; i < 4; i++, group <<= 6)
            text[length++] = i <= count ? base64_digits[group >> 26] : '=';
    }
    json_span(name, text, length);
}

void json_bytes(const char *text_name, const char *base64_name, const char *bytes, size_t size)
{
    if (is_text(bytes, size))
        json_span(text_name, bytes, size);
    else
        put_base64(base64_name, (const uint8_t *)bytes, size);
}

/* Whole lines where there are any, so that grep finds them and no character is cut in two. */
static size_t record_size(const char *bytes, size_t size)
{
    if (size <= RECORD_BYTES)
        return size;
    for (size = RECORD_BYTES; size > RECORD_BYTES / 2; size--)
        if (bytes[size - 1] == '\n')
            return size;
    return RECORD_BYTES;
}

void log_output(unsigned stream, const char *bytes, size_t size)
{
    size_t shown = min_u64(size, SCREEN_BYTES);

    log_screen(bytes + size - shown, shown);
    while (size) {
        size_t part = record_size(bytes, size);

        log_result("output");
        json_number("stream", stream);
        json_bytes("text", "base64", bytes, part);
        json_end();
        bytes += part;
        size -= part;
    }
}
