#include "kernel/workload/linux/files/input.h"

#include "kernel/workload/linux/files/open_file.h"
#include "kernel/workload/linux/files/view.h"
#include "lib/format.h"
#include "lib/libc.h"

/* Long enough that a writer who is merely slow to start changes nothing. */
#define LOOK_NS UINT64_C(2000000000)

static struct {
    struct node *node;
    uint64_t piece_number, offset;
    uint64_t looks, questions; /* for that piece */
    const struct answer *piece;
} input;

static bool ask_for_piece(uint64_t patience_ns)
{
    static const struct answer lost = {.error = EIO};
    char name[72];
    const struct answer *answer =
        view_ask(ASK_INPUT, format(name, sizeof(name), "%lu %lu %lu", input.piece_number,
                                   input.questions++, patience_ns));

    if (answer && answer->error == EAGAIN)
        return false;
    input.piece = answer ? answer : &lost;
    node_announce(input.node);
    return true;
}

/* A question in vain takes seconds, so only the first look, the second, the fourth and so on ask.
 */
static bool has_piece(void)
{
    if (input.piece)
        return true;
    input.looks++;
    return !(input.looks & (input.looks - 1)) && ask_for_piece(LOOK_NS);
}

static int64_t read_input(struct open_file *file, void *bytes, uint64_t size)
{
    (void)file;
    if (!has_piece())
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
    if (!has_piece())
        return 0;
    return input.piece->size ? POLLIN : POLLHUP;
}

struct node *input_stream_create(void)
{
    static const struct file_type type = {
        .read = read_input, .poll = poll_input, .poll_takes_input = true};

    input = (typeof(input)){.node = node_create(NODE_FIFO | 0666)};
    input.node->type = &type;
    return input.node;
}

static bool is_awaited(void)
{
    return view_caller()->input == INPUT_STREAM && !input.piece && input.looks &&
           (input.node->waiters.first || polling_queue.first);
}

void input_look_again(void)
{
    if (is_awaited())
        has_piece();
}

bool input_wait(uint64_t ns)
{
    return is_awaited() && ask_for_piece(ns);
}
