#include "kernel/workload/linux/files/devices.h"

#include "kernel/workload/capture.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/input.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/format.h"
#include "lib/libc.h"

static int64_t read_nothing(struct open_file *file, void *bytes, uint64_t size)
{
    (void)file;
    (void)bytes;
    (void)size;
    return 0;
}

static int64_t read_zeros(struct open_file *file, void *bytes, uint64_t size)
{
    (void)file;
    memset(bytes, 0, size);
    return size;
}

static int64_t read_random(struct open_file *file, void *bytes, uint64_t size)
{
    (void)file;
    run_random(bytes, size);
    return size;
}

static int64_t write_nowhere(struct open_file *file, const void *bytes, uint64_t size)
{
    (void)file;
    (void)bytes;
    return size;
}

static int64_t write_to_full(struct open_file *file, const void *bytes, uint64_t size)
{
    return write_nowhere(file, bytes, size) ? -ENOSPC : 0;
}

static int64_t write_output(struct open_file *file, const void *bytes, uint64_t size)
{
    (void)file;
    capture_write(STREAM_OUTPUT, bytes, size);
    return size;
}

static int64_t write_error(struct open_file *file, const void *bytes, uint64_t size)
{
    (void)file;
    capture_write(STREAM_ERROR, bytes, size);
    return size;
}

static const struct file_type output_type = {.write = write_output};
static const struct file_type error_type = {.write = write_error};

/* The numbers are those of Linux's devices.txt. There is no terminal to open. */
static const struct device {
    struct file_type type;
    const char *name;
    uint64_t number;
} devices[] = {
    {{true, .read = read_nothing, .write = write_nowhere}, "null", 0x103},
    {{true, .read = read_zeros, .write = write_nowhere}, "zero", 0x105},
    {{true, .read = read_zeros, .write = write_to_full}, "full", 0x107},
    {{true, .read = read_random, .write = write_nowhere}, "random", 0x108},
    {{true, .read = read_random, .write = write_nowhere}, "urandom", 0x109},
};

static const char *const links[][2] = {
    {"fd", "/proc/self/fd"},
    {"stdin", "/proc/self/fd/0"},
    {"stdout", "/proc/self/fd/1"},
    {"stderr", "/proc/self/fd/2"},
};

static struct node *node_of_type(uint32_t mode, const struct file_type *type)
{
    struct node *node = node_create(mode | 0666);

    node->type = type;
    return node;
}

void devices_create(void)
{
    struct node *folder = folder_add(folder_root(), "dev", node_create(NODE_FOLDER | 0755));

    for (size_t i = 0; i < COUNT_OF(devices); i++)
        folder_add(folder, devices[i].name, node_of_type(NODE_DEVICE, &devices[i].type));
    for (size_t i = 0; i < COUNT_OF(links); i++)
        folder_add(folder, links[i][0], node_create(NODE_LINK | 0777))->target = links[i][1];
    folder_add(folder, "tty", node_of_type(NODE_DEVICE, NULL));
    folder_add(folder, "shm", node_create(NODE_FOLDER | 01777));
}

uint64_t device_number(const struct node *node)
{
    return node_type(node) == NODE_DEVICE && node->type
               ? CONTAINER_OF(node->type, const struct device, type)->number
               : 0;
}

static struct node *input_node(void)
{
    struct node *file = view_caller()->input == INPUT_FILE ? node_of_host(INPUT_PATH) : NULL;

    if (file)
        return file;
    if (view_caller()->input == INPUT_STREAM)
        return input_stream_create();
    return folder_find(folder_find(folder_root(), "dev"), "null");
}

static void open_stream(struct descriptors *descriptors, struct node *node, unsigned access)
{
    descriptor_add(descriptors,
                   open_file_create(node->type ? node->type : &regular_type, node, access), 0,
                   false);
}

void devices_open_standard_streams(struct descriptors *descriptors)
{
    open_stream(descriptors, input_node(), O_RDONLY);
    open_stream(descriptors, node_of_type(NODE_FIFO, &output_type), O_WRONLY);
    open_stream(descriptors, node_of_type(NODE_FIFO, &error_type), O_WRONLY);
}
