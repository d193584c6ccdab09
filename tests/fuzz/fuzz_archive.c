/* The cpio archive that carries files to the image. */
#include "lib/cpio.h"
#include "lib/crc32.h"
#include "lib/libc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cpio_member member;

    /* Reading every byte makes the sanitizer judge the bounds. */
    for (size_t offset = 0; cpio_next(data, size, &offset, &member) == CPIO_MEMBER;)
        crc32_update(strlen(member.name), member.data, member.size);
    return 0;
}
