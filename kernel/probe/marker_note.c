#include "kernel/probe/marker_note.h"

#include "lib/libc.h"

#define OWNER          "bareperf"
#define NOTE_ALIGNMENT 4

enum note_type {
    NOTE_BEGIN = 1,
    NOTE_END = 2,
};

struct PACKED note_head {
    uint32_t owner_size, description_size, type;
};

struct PACKED description {
    int32_t distance; /* from this field */
    char name[];
};

bool marker_note_read(const uint8_t *section, size_t size, size_t *offset, struct marker_note *note)
{
    const struct note_head *head = (const void *)(section + *offset);

    *note = (struct marker_note){0};
    if (size - *offset < sizeof(*head))
        return false;
    uint64_t start = *offset + sizeof(*head) + align_up(head->owner_size, NOTE_ALIGNMENT);

    if (start + head->description_size > size)
        return false;
    *offset = start + align_up(head->description_size, NOTE_ALIGNMENT);
    if (head->owner_size != sizeof(OWNER) || memcmp(head + 1, OWNER, sizeof(OWNER)) != 0 ||
        (head->type != NOTE_BEGIN && head->type != NOTE_END))
        return true;
    const struct description *description = (const void *)(section + start);

    if (head->description_size <= sizeof(*description) ||
        section[start + head->description_size - 1])
        return false;
    *note = (struct marker_note){description->name, head->type == NOTE_END,
                                 (int64_t)start + description->distance};
    return true;
}
