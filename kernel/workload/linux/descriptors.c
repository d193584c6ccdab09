#include "kernel/workload/linux/descriptors.h"

#include "kernel/workload/linux/process.h"

void descriptors_open_standard(void)
{
    descriptor_open((struct node){.kind = NODE_NULL}, O_RDONLY);
    descriptor_open((struct node){.kind = NODE_STDOUT}, O_WRONLY);
    descriptor_open((struct node){.kind = NODE_STDERR}, O_WRONLY);
}

struct open_file *descriptor_get(uint32_t descriptor)
{
    return descriptor < MAX_DESCRIPTORS ? current->descriptors.by_number[descriptor] : NULL;
}

int64_t descriptor_open(struct node node, unsigned access)
{
    struct open_file *open = current->descriptors.open_files;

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
    current->descriptors.by_number[descriptor] = NULL;
    return 0;
}

int64_t descriptor_duplicate(struct open_file *open, uint32_t lowest)
{
    if (!open)
        return -EBADF;
    for (uint32_t descriptor = lowest; descriptor < MAX_DESCRIPTORS; descriptor++) {
        if (current->descriptors.by_number[descriptor])
            continue;
        current->descriptors.by_number[descriptor] = open;
        open->references++;
        return descriptor;
    }
    return -EMFILE;
}
