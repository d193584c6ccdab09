#include "lib/unicode.h"

#include "lib/libc.h"

#define BYTE_ORDER_MARK 0xfeff
#define END_OF_FILE     0x1a

static bool is_surrogate(uint32_t unit)
{
    return unit >= 0xd800 && unit < 0xe000;
}

static char *utf8_put(char *text, uint32_t character)
{
    unsigned following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

    *text++ = following ? (0xff80u >> following | character >> 6 * following) : character;
    while (following--)
        *text++ = 0x80 | (character >> 6 * following & 0x3f);
    return text;
}

static uint32_t utf16_unit(const uint8_t *bytes, bool big_endian)
{
    return bytes[big_endian] | bytes[!big_endian] << 8;
}

static char *from_utf16(const uint8_t *bytes, size_t size, bool big_endian, char *text)
{
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t character = utf16_unit(bytes + at, big_endian);
        uint32_t low = at + 4 <= size ? utf16_unit(bytes + at + 2, big_endian) : 0;

        if (character >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
            at += 2;
        }
        if (character != BYTE_ORDER_MARK)
            text = utf8_put(text, is_surrogate(character) ? REPLACEMENT_CHARACTER : character);
    }
    return text;
}

bool text_decode(const void *data, size_t size, char *text)
{
    const uint8_t *bytes = data;
    uint32_t first = size >= 2 ? utf16_unit(bytes, false) : 0;
    char *end;

    /* Without a mark, UTF-16 shows in the NUL half of its first, ASCII, character. */
    if (first == BYTE_ORDER_MARK || (first && !bytes[1])) {
        end = from_utf16(bytes, size, false, text);
    } else if (first == 0xfffe || (first && !bytes[0])) {
        end = from_utf16(bytes, size, true, text);
    } else {
        for (; size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0; size -= 3)
            bytes += 3;
        end = (char *)memcpy(text, bytes, size) + size;
    }
    while (end > text && (!end[-1] || end[-1] == END_OF_FILE))
        end--;
    *end = '\0';
    return text + strlen(text) == end;
}

uint32_t utf8_next(const char **text, const char *end)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    unsigned following = (*bytes >= 0xc0) + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    uint32_t character = *bytes & 0x7f >> following;

    if (*bytes < 0x80)
        return character;
    if (!following || *bytes >= 0xf8 || end - *text < following)
        return REPLACEMENT_CHARACTER;
    for (unsigned i = 1; i <= following; i++) {
        if (bytes[i] >> 6 != 2)
            return REPLACEMENT_CHARACTER;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < least[following] || character > 0x10ffff || is_surrogate(character))
        return REPLACEMENT_CHARACTER;
    *text += following;
    return character;
}
