#include "lib/cpio.h"

#include "lib/libc.h"
#include "lib/number.h"

#define HEADER_SIZE    110
#define MODE_AT        14
#define FILE_SIZE_AT   54
#define NAME_SIZE_AT   94
#define MODE_TYPE_MASK 0170000
#define MODE_REGULAR   0100000

static bool read_field(const char *digits, uint64_t *value)
{
    *value = 0;
    for (int i = 0; i < 8; i++) {
        if (hex_digit(digits[i]) < 0)
            return false;
        *value = *value << 4 | hex_digit(digits[i]);
    }
    return true;
}

bool cpio_is_archive(const void *data, size_t size)
{
    return size >= HEADER_SIZE && memcmp(data, "070701", 6) == 0;
}

enum cpio_result cpio_next(const void *archive, size_t size, size_t *offset,
                           struct cpio_member *member)
{
    uint64_t mode, file_size, name_size;

    do {
        if (*offset > size)
            return CPIO_DAMAGED;
        const char *header = (const char *)archive + *offset;

        if (!cpio_is_archive(header, size - *offset) || !read_field(header + MODE_AT, &mode) ||
            !read_field(header + FILE_SIZE_AT, &file_size) ||
            !read_field(header + NAME_SIZE_AT, &name_size))
            return CPIO_DAMAGED;
        uint64_t data = align_up(*offset + HEADER_SIZE + name_size, 4);

        if (!name_size || data + file_size > size || header[HEADER_SIZE + name_size - 1])
            return CPIO_DAMAGED;
        *member =
            (struct cpio_member){header + HEADER_SIZE, (const uint8_t *)archive + data, file_size};
        *offset = align_up(data + file_size, 4);
        if (strcmp(member->name, "TRAILER!!!") == 0)
            return CPIO_END;
    } while ((mode & MODE_TYPE_MASK) != MODE_REGULAR);
    return CPIO_MEMBER;
}
