#include "kernel/workload/linux/files/folder.h"

#include <linux/limits.h>

#include "kernel/workload/elf.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/clock.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/crc32.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define BUCKETS 8192

/* Nodes that the host has are numbered by their paths, above all others. */
#define HOST_INODES BIT(40)
#define FNV_OFFSET  UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME   UINT64_C(0x100000001b3)

static struct node *root;
static const struct file *own_file;
static const char *own_name;

/* It is in no tree, and holds each file that has several names under the first. */
static struct node *linked_files;
static struct entry **buckets;
static struct entry *first_made, *last_made;

static uint64_t inode_of(const char *host_path)
{
    uint64_t hash = FNV_OFFSET;

    while (*host_path)
        hash = (hash ^ (uint8_t)*host_path++) * FNV_PRIME;
    return HOST_INODES | hash % HOST_INODES;
}

static void take_content(struct node *node, const struct file *file)
{
    node->size = file->size;
    node->content = (struct content){file->data, .original_size = file->size};
}

static const struct file *find_given(const char *path)
{
    return own_file && strcmp(after_last(path, "/"), own_name) == 0 ? own_file : files_find(path);
}

struct node *node_of_given_file(const char *path)
{
    const struct file *file = find_given(path);

    if (!file || same_name(file->name, VIEW_FILE) ||
        (!view_is_sealed() && same_name(file->name, "bareperf.conf")))
        return NULL;
    bool can_run = file->size > 4 &&
                   (elf_has_magic(file->data, file->size) || memcmp(file->data, "#!", 2) == 0);
    struct node *node =
        node_create(NODE_FILE | (can_run ? 0555 : 0444) | (view_is_sealed() ? 0 : 0200));

    take_content(node, file);
    node->inode = inode_of(file == own_file ? own_name : file->name);
    node->links = 1;
    node->modified = 0;
    return node;
}

/* A new one is the host's to fill, if it has the folder. */
static struct entry *entry_for(struct node *folder, const char *name)
{
    size_t length = strlen(name);
    struct entry **bucket = &buckets[crc32_update(folder->inode, name, length) % BUCKETS], *entry;

    for (entry = *bucket; entry; entry = entry->next_in_bucket)
        if (entry->folder == folder && strcmp(entry->name, name) == 0)
            return entry;
    entry = pool_take(sizeof(*entry) + length + 1);
    entry->folder = folder;
    entry->is_on_host = folder->host_path;
    entry->next_in_bucket = *bucket;
    memcpy(entry->name, name, length);
    *(last_made ? &last_made->next_made : &first_made) = entry;
    return *bucket = last_made = entry;
}

struct node *node_of_host(const char *path)
{
    const struct answer *answer = view_ask(ASK_ATTRIBUTES, path);

    if (!answer || answer->error)
        return NULL;
    const struct attributes *attributes = answer->data;
    const struct file *given = attributes->given ? files_find(path) : NULL;
    struct node *node = POOL_NEW(struct node);

    *node = (struct node){
        .mode = attributes->mode,
        .user = attributes->user,
        .group = attributes->group,
        .has_callers_group = attributes->is_callers_group,
        .links = attributes->links,
        .inode = inode_of(path),
        .size = attributes->size,
        .modified = attributes->modified,
        .host_path = pool_copy_text(path),
        .target = attributes->target,
        .content.is_on_host = (attributes->mode & MODE_TYPE) == NODE_FILE,
    };
    if (given && attributes->given == GIVEN_OTHER) {
        remark("was given the --file %.60s in place of '%.150s', which differs", given->name, path);
        return node_of_given_file(path);
    }
    if (given)
        take_content(node, given);
    if (node_type(node) != NODE_FILE || !*node->target)
        return node;
    struct entry *first = entry_for(linked_files, node->target);

    node->inode = inode_of(node->target);
    return first->node = first->node ? first->node : node;
}

void folders_reset(const struct file *program, const char *program_name)
{
    own_file = program;
    own_name = program_name;
    linked_files = node_create(NODE_FOLDER);
    buckets = pool_take(BUCKETS * sizeof(void *));
    first_made = last_made = NULL;
    root = node_of_host("/");
    if (!root || node_type(root) != NODE_FOLDER) {
        root = node_create(NODE_FOLDER | 0755);
        root->host_path = "/";
        root->links = 2;
    }
}

const struct entry *folders_entries(void)
{
    return first_made;
}

struct node *folder_root(void)
{
    return root;
}

static const char *host_path_of(const struct entry *entry, char *path, size_t size)
{
    const char *folder = entry->folder->host_path;

    return format(path, size, "%s/%s", folder[1] ? folder : "", entry->name);
}

uint64_t entry_inode(const struct entry *entry)
{
    char path[PATH_MAX + 1];

    return entry->node ? entry->node->inode : inode_of(host_path_of(entry, path, sizeof(path)));
}

/* A program that came with the request is only where it would look for itself. */
struct node *stand_in_at(const char *path, const struct node *folder)
{
    bool is_near =
        folder && (folder == root || strcmp(folder->host_path, view_caller()->folder) == 0);

    if (!view_is_sealed() && !is_near && find_given(path) == own_file)
        return NULL;
    struct node *node = node_of_given_file(path);

    if (node && !view_is_sealed()) {
        node->is_stand_in = true;
        node->inode = inode_of(path);
    }
    return node;
}

static struct node *resolve(struct entry *entry)
{
    char path[PATH_MAX + 1];

    if (!entry->is_on_host)
        return entry->node;
    entry->node = node_of_host(host_path_of(entry, path, sizeof(path)));
    if (!entry->node)
        entry->node = stand_in_at(path, entry->folder);
    if (entry->node)
        entry->node->entry = entry;
    entry->is_on_host = false;
    return entry->node;
}

struct node *folder_find(struct node *folder, const char *name)
{
    if (strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0)
        return folder->entry ? folder->entry->folder : folder;
    return folder->make_up ? folder->make_up(folder, name) : resolve(entry_for(folder, name));
}

static void append(struct entry *entry)
{
    struct node *folder = entry->folder;

    if (entry->is_listed)
        return;
    entry->is_listed = true;
    entry->next = NULL;
    *(folder->last ? &folder->last->next : &folder->first) = entry;
    folder->last = entry;
}

struct node *folder_add(struct node *folder, const char *name, struct node *node)
{
    struct entry *entry = entry_for(folder, name);

    entry->node = node;
    entry->is_on_host = false;
    append(entry);
    node->entry = entry;
    node->is_stand_in = false;
    if (node_type(node) != NODE_FOLDER)
        node->links++;
    else if (!node->links)
        node->links = 2;
    return node;
}

static int is_folder(const struct node *node)
{
    return node && node_type(node) == NODE_FOLDER;
}

void folder_adopt(struct node *stand_in)
{
    stand_in->is_stand_in = false;
    append(entry_for(stand_in->entry->folder, stand_in->entry->name));
}

void folder_set(struct node *folder, const char *name, struct node *node)
{
    struct entry *entry = entry_for(folder, name);
    struct node *old = resolve(entry);

    entry->node = NULL;
    if (node)
        folder_add(folder, name, node);
    /* Each subfolder's ".." is a link, except in a folder that says 1 for an unknown number. */
    if (folder->links > 1)
        folder->links += is_folder(node) - is_folder(old);
    if (old && node_type(old) != NODE_FOLDER) {
        old->links--;
        node_collect(old);
    }
    folder->modified = clock_date_of_change();
}

int64_t folder_list(struct node *folder)
{
    if (folder->has_whole_list)
        return 0;
    const struct answer *answer = view_ask(ASK_LISTING, folder->host_path);

    if (!answer || answer->error)
        return answer ? -(int64_t)answer->error : -EIO;
    struct entry *own = folder->first, *last_own = folder->last;
    const char *end = (const char *)answer->data + answer->size;

    folder->first = folder->last = NULL;
    for (const char *next = answer->data; end - next > 2; next += 1 + strlen(next + 1) + 1) {
        struct entry *entry = entry_for(folder, next + 1);

        entry->listed_type = *next;
        append(entry);
    }
    if (own) {
        *(folder->last ? &folder->last->next : &folder->first) = own;
        folder->last = last_own;
    }
    folder->has_whole_list = true;
    return 0;
}
