#include "kernel/workload/linux/keep.h"

#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/log/output.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/path.h"
#include "kernel/workload/linux/files/view.h"
#include "lib/libc.h"

#define PIECE_SIZE 3072

/* Those under the caller's folder go by their paths from there. */
static const char *shortened(const char *path)
{
    const char *folder = view_caller()->folder;
    size_t length = strlen(folder);

    return length > 1 && strlen(path) > length && memcmp(path, folder, length) == 0 &&
                   path[length] == '/'
               ? path + length + 1
               : path;
}

static void report_node(const struct node *node, const char *path)
{
    uint8_t piece[PIECE_SIZE];

    if (node_type(node) == NODE_FOLDER && node->host_path)
        log_note("'%.150s' is one of the host's folders under a new name: --keep has only those of "
                 "its files that were written",
                 path);
    log_result("kept");
    json_bytes("path", "path_base64", path, strlen(path));
    json_string("kind", node_type(node) == NODE_FILE     ? "file"
                        : node_type(node) == NODE_FOLDER ? "folder"
                                                         : "other");
    json_number("mode", node->mode & MODE_BITS);
    json_number("size", node->size);
    json_end();
    for (uint64_t offset = 0; node_type(node) == NODE_FILE && offset < node->size;
         offset += PIECE_SIZE) {
        log_result("kept_bytes");
        json_bytes("text", "base64", (const char *)piece,
                   content_read(node, offset, piece, PIECE_SIZE));
        json_end();
    }
}

void keep_report(void *unused)
{
    char path[PATH_MAX];

    (void)unused;
    for (const struct entry *entry = folders_entries(); entry; entry = entry->next_made) {
        struct node *node = entry->node, *found;

        if (!node || !node->was_written || entry->folder->make_up || !entry->folder->links)
            continue;
        /* A file with several names is given under each, and one in a folder that went under none.
         */
        node->entry = entry;
        if (node_path(node, path, sizeof(path)) && !path_find(folder_root(), path, false, &found) &&
            found == node)
            report_node(node, shortened(path));
    }
}
