#include "kernel/workload/linux/files/input.h"

#include "kernel/workload/linux/files/open_file.h"
#include "kernel/workload/linux/files/view.h"
#include "lib/format.h"
#include "lib/libc.h"

static struct {
    struct node *node;
    uint64_t piece_number, offset;
    uint64_t looks; /* for that piece */
    const struct answer *piece;
} input;

/* A look in vain takes the host seconds, so it is asked only at the first, second, fourth and so
 * on.
 */
static bool has_piece(bool waits)
{
    static const struct answer lost = {.error = EIO};
    char name[48];

    if (input.piece)
        return true;
    input.looks++;
    if (!waits && input.looks & (input.looks - 1))
        return false;
    const struct answer *answer =
        view_ask(ASK_INPUT, format(name, sizeof(name), "%lu %lu", input.piece_number,
                                   waits ? 0 : input.looks));

    if (answer && answer->error == EAGAIN && !waits)
        return false;
    input.piece = answer ? answer : &lost;
    node_announce(input.node);
    return true;
}

static int64_t read_input(struct open_file *file, void *bytes, uint64_t size)
{
    (void)file;
    if (!has_piece(false))
        return -EAGAIN;
    if (input.piece->error)
        return -EIO;
    size = min_u64(size, input.piece->size - input.offset);
    memcpy(bytes, (const char *)input.piece->data + input.offset, size);
    input.offset += size;
    if (size && input.offset == input.piece->size)
        input = (typeof(input)){input.node, .piece_number = input.piece_number + 1};
    return size;
}

static unsigned poll_input(const struct open_file *file)
{
    (void)file;
    if (!has_piece(false))
        return 0;
    return input.piece->size ? POLLIN : POLLHUP;
}

struct node *input_stream_create(void)
{
    static const struct file_type type = {.read = read_input, .poll = poll_input};

    input = (typeof(input)){.node = node_create(NODE_FIFO | 0666)};
    input.node->type = &type;
    return input.node;
}

bool input_wake_readers(bool waits)
{
    return view_caller()->input == INPUT_STREAM && !input.piece && input.looks &&
           (input.node->waiters.first || polling_queue.first) && has_piece(waits);
}
