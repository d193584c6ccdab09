#include "kernel/shell/upload.h"

#include "lib/crc32.h"
#include "lib/libc.h"

void upload_drop(struct upload *upload)
{
    if (upload->data)
        memory_release(upload->mark);
    *upload = (struct upload){0};
}

static bool begin(struct upload *upload, size_t size, struct problem *problem)
{
    upload_drop(upload);
    upload->mark = memory_mark();
    upload->size = size;
    upload->data = memory_scratch_raw(size, PAGE_SIZE);
    return upload->data || problem_set(problem, "it has %'zu bytes, and there is room for %'lu",
                                       size, memory_scratch_available());
}

static bool store(struct upload *upload, const struct frame *frame, struct problem *problem)
{
    size_t offset = frame->number;

    if (offset > upload->received || frame->size > upload->size - offset)
        return problem_set(problem, "a block at byte %'zu is out of place", offset);
    memcpy(upload->data + offset, frame->payload, frame->size);
    upload->received = max_u64(upload->received, offset + frame->size);
    return true;
}

static bool take_step(struct upload *upload, const struct frame *frame, struct problem *problem)
{
    if (frame->kind == UPLOAD_BEGIN)
        return begin(upload, frame->number, problem);
    if (frame->kind != UPLOAD_DATA && frame->kind != UPLOAD_RUN)
        return problem_set(problem, "the image is older than the command: boot a matching one");
    if (!upload->data)
        return problem_set(problem, "the upload was interrupted: is anything else using the line?");
    if (frame->kind == UPLOAD_DATA)
        return store(upload, frame, problem);
    if (upload->received < upload->size ||
        crc32_update(0, upload->data, upload->size) != frame->number)
        return problem_set(problem, "it does not match its checksum: send it again");
    return true;
}

enum upload_result upload_take(struct upload *upload, const struct frame *frame,
                               struct problem *problem)
{
    if (take_step(upload, frame, problem))
        return frame->kind == UPLOAD_RUN ? UPLOAD_COMPLETE : UPLOAD_ACCEPTED;
    upload_drop(upload);
    return UPLOAD_REFUSED;
}
