/* Puts a cpio archive together from frames. A frame that comes twice does no harm. */
#ifndef KERNEL_SHELL_UPLOAD_H
#define KERNEL_SHELL_UPLOAD_H

#include "arch/memory.h"
#include "kernel/shell/frame.h"
#include "lib/problem.h"

/* A frame's kind, and what its number is. */
enum upload_step {
    UPLOAD_BEGIN = 'B', /* the archive's size; any earlier upload is dropped */
    UPLOAD_DATA = 'D',  /* the payload's offset */
    UPLOAD_RUN = 'R',   /* the whole archive's CRC-32 */
};

/* Starts out zeroed. While there is `data`, it is the topmost scratch memory. */
struct upload {
    uint8_t *data;
    size_t size, received;
    struct memory_mark mark;
};

enum upload_result {
    UPLOAD_ACCEPTED,
    UPLOAD_COMPLETE, /* upload_drop() follows, once the archive has been used */
    UPLOAD_REFUSED,  /* `problem` is set, and the upload is dropped */
};

enum upload_result upload_take(struct upload *upload, const struct frame *frame,
                               struct problem *problem);

/* Gives back the memory, if there is any. */
void upload_drop(struct upload *upload);

#endif
