#include "kernel/workload/linux/files/path.h"

#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/format.h"
#include "lib/libc.h"

#define MOST_LINKS 40

static int64_t walk(struct node *start, const char *path, bool follow, unsigned *links,
                    struct place *place);

static int64_t follow_link(unsigned *links, struct place *place)
{
    const struct node *link = place->node;

    if (++*links > MOST_LINKS)
        return -ELOOP;
    if (!link->leads_to)
        return walk(place->folder, link->target, true, links, place);
    place->node = link->leads_to;
    return 0;
}

/* Moves `place` on by the name at the front of `*path`. */
static int64_t step(const char **path, struct place *place)
{
    size_t length = 0;

    while ((*path)[length] && (*path)[length] != '/')
        length++;
    if (!place->node || node_type(place->node) != NODE_FOLDER)
        return place->node ? -ENOTDIR : -ENOENT;
    if (length > NAME_MAX)
        return -ENAMETOOLONG;
    if (!node_permits(place->node, MAY_EXECUTE))
        return -EACCES;
    memcpy(place->name, *path, length);
    place->name[length] = '\0';
    place->folder = place->node;
    place->node = folder_find(place->folder, place->name);
    *path += length;
    return 0;
}

static int64_t walk(struct node *start, const char *path, bool follow, unsigned *links,
                    struct place *place)
{
    if (!*path)
        return -ENOENT;
    place->folder = place->node = *path == '/' ? folder_root() : start;
    format(place->name, sizeof(place->name), ".");
    for (;;) {
        while (*path == '/')
            path++;
        if (!*path)
            break;
        int64_t error = step(&path, place);

        if (!error && place->node && node_type(place->node) == NODE_LINK && (follow || *path))
            error = follow_link(links, place);
        if (error)
            return error;
    }
    place->ends_in_slash = path[-1] == '/';
    return place->ends_in_slash && place->node && node_type(place->node) != NODE_FOLDER ? -ENOTDIR
                                                                                        : 0;
}

bool path_is_the_systems(const char *path)
{
    static const char *const folders[] = {"/etc/", "/proc/", "/sys/", "/usr/", "/lib",
                                          "/bin/", "/sbin/", "/dev/", "/run/", "/var/run/"};

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strlen(path) >= strlen(folders[i]) && memcmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return false;
}

int64_t path_find_place(struct node *start, const char *path, bool follow, struct place *place)
{
    unsigned links = 0;
    int64_t error = walk(start, path, follow, &links, place);
    bool is_missing = error == -ENOENT || (!error && !place->node);

    /* A --file is also under the folders that do not exist. */
    if (error == -ENOENT && (place->node = stand_in_at(path, NULL))) {
        place->folder = NULL;
        return 0;
    }
    if (is_missing && !path_is_the_systems(path))
        format(run.missing_file, sizeof(run.missing_file), "%s", path);
    return error;
}

int64_t path_find(struct node *start, const char *path, bool follow, struct node **node)
{
    struct place place;
    int64_t error = path_find_place(start, path, follow, &place);

    *node = error ? NULL : place.node;
    return error || *node ? error : -ENOENT;
}
