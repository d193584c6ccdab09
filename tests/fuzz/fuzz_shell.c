/* All that the shell's serial line may carry: keystrokes, and the frames of the upload protocol. */
#include "kernel/shell/upload.h"
#include "tests/unit/shell/heap.h"
#include "tests/unit/shell/terminal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct editor editor;
    struct frame_reader reader = {0};
    struct upload upload = {0};
    struct row row = {0};
    struct problem problem;

    memset(&editor, 0, sizeof(editor));
    for (size_t i = 0; i < size; i++) {
        struct frame frame = {0};
        enum frame_result result = frame_take(&reader, data[i], &frame);

        if (result == FRAME_OUTSIDE && !row_follows(&row, &editor, data[i], i % 3))
            abort();
        /* A mutation seldom keeps the checksum, so frames that fail only that go on too. */
        if (frame.payload && upload_take(&upload, &frame, &problem) == UPLOAD_COMPLETE)
            upload_drop(&upload);
        if (upload.received > upload.size || upload.data != heap_block)
            abort();
    }
    upload_drop(&upload);
    return 0;
}
