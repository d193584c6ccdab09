/* The checks that every answer passes, from the host or from a file. */
#include "kernel/workload/linux/files/view.h"

static bool is_well_formed(enum question question, const struct answer *answer)
{
    static const size_t least_sizes[] = {
        [ASK_CALLER] = sizeof(struct caller) + 1,
        [ASK_ATTRIBUTES] = sizeof(struct attributes) + 1,
    };

    if (answer->error || question >= ASK_CONTENT || (question == ASK_LISTING && !answer->size))
        return question <= ASK_NAMES && answer->error < 4096;
    return (question == ASK_LISTING || answer->size >= least_sizes[question]) &&
           !((const char *)answer->data)[answer->size - 1];
}

bool view_parse(const uint8_t *data, uint64_t size, uint64_t *offset, enum question *question,
                const char **path, struct answer *answer)
{
    const struct message *message = (const void *)(data + *offset);
    uint64_t left = size - *offset;

    if (left < sizeof(*message) || !message->path_size ||
        message->path_size > left - sizeof(*message) ||
        message->size > left - sizeof(*message) - message->path_size)
        return false;
    *question = message->question;
    *path = (const char *)(message + 1);
    *answer = (struct answer){message->error, message->size, *path + message->path_size};
    *offset += sizeof(*message) + message->path_size + message->size;
    return !(*path)[message->path_size - 1] && is_well_formed(*question, answer);
}
