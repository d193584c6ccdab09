/* getdents64(2). */
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/folder.h"
#include "lib/libc.h"

struct PACKED directory_entry {
    uint64_t inode, next_position;
    uint16_t size;
    uint8_t type;
    char name[NAME_MAX + 1 + sizeof(uint64_t)];
};

/* "." and ".." have the first two positions. The file's state is the entry before its position. */
#define FIRST_NAMED_POSITION 2

static struct entry *entry_at_position(const struct open_file *file)
{
    struct entry *entry = file->node->first;

    if (file->state)
        return ((struct entry *)file->state)->next;
    for (uint64_t position = FIRST_NAMED_POSITION; entry && position < file->position; position++)
        entry = entry->next;
    return entry;
}

static void describe_entry(struct directory_entry *out, const char *name, uint64_t inode,
                           uint8_t type)
{
    out->inode = inode;
    out->type = type;
    out->size =
        align_up(offsetof(struct directory_entry, name) + strlen(name) + 1, sizeof(uint64_t));
    memcpy(out->name, name, strlen(name));
}

int64_t sys_getdents64(const uint64_t *argument)
{
    struct open_file *file = file_at(argument[0]);
    uint64_t done = 0, room = (uint32_t)argument[2];

    if (!open_file_reads(file) || file->type != &folder_type)
        return open_file_reads(file) ? -ENOTDIR : -EBADF;
    int64_t error = folder_list(file->node);

    if (file->node->make_up)
        remark("listed a folder of /proc or /sys, which shows none of its files here");
    for (; !error; file->position++) {
        bool is_dots = file->position < FIRST_NAMED_POSITION;
        struct entry *entry = is_dots ? NULL : entry_at_position(file);
        struct directory_entry out = {.next_position = file->position + 1};
        const char *dots = file->position ? ".." : ".";

        if (is_dots)
            describe_entry(&out, dots, folder_find(file->node, dots)->inode,
                           NODE_FOLDER >> MODE_TYPE_SHIFT);
        else if (!entry)
            break;
        else if (entry_exists(entry))
            describe_entry(&out, entry->name, entry_inode(entry),
                           entry->node ? node_type(entry->node) >> MODE_TYPE_SHIFT
                                       : entry->listed_type);
        error = out.size > room - done ? -EINVAL : user_write(argument[1] + done, &out, out.size);
        if (error)
            break;
        done += out.size;
        file->state = entry;
    }
    return done ? (int64_t)done : error;
}
