#include "kernel/workload/linux/descriptors.h"

#include "lib/libc.h"

static struct open_file *descriptors[MAX_DESCRIPTORS];

/* One more than can be in use, so that there is always one to fill in. */
static struct open_file open_files[MAX_DESCRIPTORS + 1];

void descriptors_reset(void)
{
    memset(descriptors, 0, sizeof(descriptors));
    memset(open_files, 0, sizeof(open_files));
    descriptor_open((struct node){.kind = NODE_NULL}, O_RDONLY);
    descriptor_open((struct node){.kind = NODE_STDOUT}, O_WRONLY);
    descriptor_open((struct node){.kind = NODE_STDERR}, O_WRONLY);
}

struct open_file *descriptor_get(uint32_t descriptor)
{
    return descriptor < MAX_DESCRIPTORS ? descriptors[descriptor] : NULL;
}

int64_t descriptor_open(struct node node, unsigned access)
{
    struct open_file *open = open_files;

    while (open->references)
        open++;
    *open = (struct open_file){.node = node, .access = access};
    return descriptor_duplicate(open, 0);
}

int64_t descriptor_close(uint32_t descriptor)
{
    struct open_file *open = descriptor_get(descriptor);

    if (!open)
        return -EBADF;
    open->references--;
    descriptors[descriptor] = NULL;
    return 0;
}

int64_t descriptor_duplicate(struct open_file *open, uint32_t lowest)
{
    if (!open)
        return -EBADF;
    for (uint32_t descriptor = lowest; descriptor < MAX_DESCRIPTORS; descriptor++) {
        if (descriptors[descriptor])
            continue;
        descriptors[descriptor] = open;
        open->references++;
        return descriptor;
    }
    return -EMFILE;
}
