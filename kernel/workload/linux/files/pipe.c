#include "kernel/workload/linux/files/pipe.h"

#include <linux/limits.h>

#include "kernel/workload/linux/run/pool.h"
#include "lib/libc.h"

struct pipe {
    uint8_t *buffer;
    uint64_t taken, given; /* bytes, in all */
    unsigned readers, writers;
    bool had_reader, had_writer;
    bool keeps_messages; /* each then follows its size */
};

/* An open file's state. Either may be NULL. */
struct ends {
    struct pipe *input, *output;
};

typedef uint32_t message_size;

static uint64_t filled(const struct pipe *pipe)
{
    return pipe->given - pipe->taken;
}

/* With NULL, the bytes are dropped. */
static void take(struct pipe *pipe, void *bytes, uint64_t size)
{
    uint64_t at = pipe->taken % PIPE_CAPACITY, first = min_u64(size, PIPE_CAPACITY - at);

    if (bytes) {
        memcpy(bytes, pipe->buffer + at, first);
        memcpy((char *)bytes + first, pipe->buffer, size - first);
    }
    pipe->taken += size;
}

static void give(struct pipe *pipe, const void *bytes, uint64_t size)
{
    uint64_t at = pipe->given % PIPE_CAPACITY, first = min_u64(size, PIPE_CAPACITY - at);

    if (!pipe->buffer)
        pipe->buffer = pool_take(PIPE_CAPACITY);
    memcpy(pipe->buffer + at, bytes, first);
    memcpy(pipe->buffer, (const char *)bytes + first, size - first);
    pipe->given += size;
}

static int64_t read_pipe(struct open_file *file, void *bytes, uint64_t size)
{
    struct pipe *pipe = ((struct ends *)file->state)->input;

    if (!pipe || !filled(pipe))
        return pipe && pipe->writers ? -EAGAIN : 0;
    message_size whole = filled(pipe);

    if (pipe->keeps_messages)
        take(pipe, &whole, sizeof(whole));
    size = min_u64(size, whole);
    take(pipe, bytes, size);
    if (pipe->keeps_messages)
        take(pipe, NULL, whole - size);
    node_announce(file->node);
    return size;
}

static int64_t write_pipe(struct open_file *file, const void *bytes, uint64_t size)
{
    struct pipe *pipe = ((struct ends *)file->state)->output;

    if (!pipe || !pipe->readers)
        return -EPIPE;
    uint64_t room = PIPE_CAPACITY - filled(pipe);
    uint64_t least = pipe->keeps_messages ? sizeof(message_size) + size
                     : size <= PIPE_BUF   ? size
                                          : 1;

    if (room < least)
        return least > PIPE_CAPACITY ? -EMSGSIZE : -EAGAIN;
    if (pipe->keeps_messages)
        give(pipe, &(message_size){size}, sizeof(message_size));
    size = min_u64(size, room);
    give(pipe, bytes, size);
    node_announce(file->node);
    return size;
}

static unsigned poll_pipe(const struct open_file *file)
{
    const struct ends *ends = file->state;
    const struct pipe *input = ends->input, *output = ends->output;
    bool is_socket = node_type(file->node) == NODE_SOCKET;
    unsigned events = input && filled(input) ? POLLIN : 0;

    if (is_socket && !input)
        events |= POLLIN | POLLRDHUP | (output ? 0 : POLLHUP);
    if (input && !input->writers && input->had_writer)
        events |=
            !is_socket ? POLLHUP : POLLIN | POLLRDHUP | (output && output->readers ? 0 : POLLHUP);
    if (output && PIPE_CAPACITY - filled(output) >= PIPE_BUF)
        events |= POLLOUT;
    return events | (output && !output->readers && !is_socket ? POLLERR : 0);
}

static void join(struct open_file *file, struct pipe *input, struct pipe *output)
{
    file->state = POOL_NEW(struct ends);
    *(struct ends *)file->state = (struct ends){input, output};
    if (input) {
        input->readers++;
        input->had_reader = true;
    }
    if (output) {
        output->writers++;
        output->had_writer = true;
    }
    node_announce(file->node);
}

static void empty_if_unused(struct pipe *pipe)
{
    if (pipe->readers || pipe->writers)
        return;
    pool_give_back(pipe->buffer, PIPE_CAPACITY);
    *pipe = (struct pipe){0};
}

void pipe_shut_down(struct open_file *file, bool reading, bool writing)
{
    struct ends *ends = file->state;

    if (reading && ends->input) {
        ends->input->readers--;
        empty_if_unused(ends->input);
        ends->input = NULL;
    }
    if (writing && ends->output) {
        ends->output->writers--;
        empty_if_unused(ends->output);
        ends->output = NULL;
    }
    node_announce(file->node);
}

static void close_pipe(struct open_file *file)
{
    if (!file->state)
        return;
    pipe_shut_down(file, true, true);
    pool_give_back(file->state, sizeof(struct ends));
}

static int64_t open_pipe(struct open_file *file)
{
    struct node *node = file->node;

    if (!node->pipe)
        node->pipe = POOL_NEW(struct pipe);
    if (file->flags & O_NONBLOCK && !open_file_reads(file) && !node->pipe->readers)
        return -ENXIO;
    join(file, open_file_reads(file) ? node->pipe : NULL,
         open_file_writes(file) ? node->pipe : NULL);
    return 0;
}

const struct file_type pipe_type = {.open = open_pipe,
                                    .read = read_pipe,
                                    .write = write_pipe,
                                    .poll = poll_pipe,
                                    .close = close_pipe};

void pipe_create(struct open_file *ends[2], unsigned flags)
{
    struct node *node = node_create(NODE_FIFO | 0600);

    node->type = &pipe_type;
    open_pipe(ends[0] = open_file_create(&pipe_type, node, O_RDONLY | flags));
    open_pipe(ends[1] = open_file_create(&pipe_type, node, O_WRONLY | flags));
}

/* Both have one node, so that each hears of what the other does. */
void socket_pair_create(struct open_file *ends[2], unsigned flags, bool keeps_messages)
{
    struct node *node = node_create(NODE_SOCKET | 0777);
    struct pipe *pipes = pool_take(2 * sizeof(*pipes));

    for (unsigned i = 0; i < 2; i++) {
        pipes[i].keeps_messages = keeps_messages;
        ends[i] = open_file_create(&pipe_type, node, O_RDWR | flags);
        join(ends[i], &pipes[i], &pipes[1 - i]);
    }
}

struct open_file *socket_create(unsigned flags)
{
    struct open_file *file =
        open_file_create(&pipe_type, node_create(NODE_SOCKET | 0777), O_RDWR | flags);

    join(file, NULL, NULL);
    return file;
}

uint64_t pipe_waiting(const struct open_file *file)
{
    const struct pipe *input = ((const struct ends *)file->state)->input;

    return input ? filled(input) : 0;
}

bool socket_keeps_messages(const struct open_file *file)
{
    const struct pipe *output = ((const struct ends *)file->state)->output;

    return output && output->keeps_messages;
}

bool pipe_has_met(const struct open_file *file)
{
    return file->node->pipe->had_reader && file->node->pipe->had_writer;
}
