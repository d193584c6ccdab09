#include "kernel/workload/linux/memory/code_map.h"

#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/path.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/loading.h"
#include "kernel/workload/sites.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define TAG_SHIFT    48
#define MOST_TAGS    BIT(14)
#define ADDRESS_MASK (BIT(TAG_SHIFT) - 1)

/* Marks an address that lies in no file, so that it falls in no object. */
#define NOWHERE BIT(62)

struct code_file {
    const uint8_t *data;
    uint64_t size;
    const char *name, *host_path;
    struct object *object; /* NULL until it is described, or if it cannot be */
    uint64_t base;         /* where its offset 0 would be in that */
    struct sites sites;    /* by offset */
    struct code_file *next;
};

/* A tag is the number of one of these, and stands for it and for those before it. */
static struct step {
    uint64_t start, end, offset;
    struct code_file *file;
    uint32_t previous, first_child, sibling;
} * steps;
static uint32_t step_count;
static struct code_file *files;

void code_map_clear(void)
{
    steps = pool_keep(MOST_TAGS * sizeof(*steps));
    steps[0] = (struct step){0};
    step_count = 1;
    files = NULL;
}

static const char *keep_text(const char *text)
{
    return text ? memcpy(pool_keep(strlen(text) + 1), text, strlen(text) + 1) : NULL;
}

static struct code_file *file_of(const struct node *node)
{
    struct code_file **link = &files;

    while (*link && (*link)->data != node->content.original)
        link = &(*link)->next;
    if (!*link) {
        struct code_file *file = pool_keep(sizeof(*file));

        *file = (struct code_file){node->content.original, node->size,
                                   keep_text(node->entry ? node->entry->name : "unnamed"),
                                   .host_path = keep_text(node->host_path)};
        *link = file;
    }
    return *link;
}

/* A file that the run has written does not outlast it, and so has no names. */
uint64_t code_map_add(uint64_t tag, const struct mapping *mapping)
{
    struct step *parent = &steps[tag >> TAG_SHIFT];
    struct step step = {mapping->start,
                        mapping->end,
                        mapping->offset,
                        content_is_original(mapping->node) ? file_of(mapping->node) : NULL,
                        .previous = tag >> TAG_SHIFT,
                        .sibling = parent->first_child};

    for (uint64_t known = parent->first_child; known; known = steps[known].sibling)
        if (memcmp(&steps[known], &step, offsetof(struct step, previous)) == 0)
            return known << TAG_SHIFT;
    if (step_count == MOST_TAGS) {
        remark("mapped code in more than %'lu ways, so a profile has no names for the rest",
               MOST_TAGS);
        return 0;
    }
    steps[step_count] = step;
    parent->first_child = step_count;
    return (uint64_t)step_count++ << TAG_SHIFT;
}

/* Debian and Fedora name such a file by the build id. Returns its path if it has taken one. */
static const char *take_debugging_symbols(struct elf *elf)
{
    char path[128] = "/usr/lib/debug/.build-id/";
    size_t size;
    const uint8_t *id = elf_build_id(elf, &size);
    struct problem problem;
    struct node *node;
    struct elf other;

    for (size_t i = 0; id && i < size; i++)
        format_append(path, sizeof(path), i == 1 ? "/%02x" : "%02x", id[i]);
    if (id && !path_find(folder_root(), format_append(path, sizeof(path), ".debug"), true, &node) &&
        node_type(node) == NODE_FILE && !content_load(node) && content_is_original(node) &&
        elf_open(&other, node->content.original, node->size, &problem) && other.symbol_count) {
        *elf = other;
        return node->host_path;
    }
    return NULL;
}

/* The file as `step` maps it, but `shift` higher. */
static struct object *describe(const struct step *step, uint64_t shift, bool looks_for_symbols)
{
    const struct code_file *file = step->file;
    struct object object = {.name = file->name,
                            .path = file->host_path,
                            .start = UINT64_MAX,
                            .user = true,
                            .file = file->data,
                            .file_size = file->size};
    struct problem problem;
    struct elf elf;

    if (!elf_open(&elf, file->data, file->size, &problem))
        return NULL;
    for (const struct elf_segment *each = elf.segments; each < elf.segments + elf.segment_count;
         each++) {
        if (each->type != PT_LOAD || !(each->flags & PF_X))
            continue;
        if (object.start == UINT64_MAX) {
            object.start = shift + step->start - step->offset + each->offset;
            object.bias = object.start - each->vaddr;
            object.code = file->data + each->offset;
            object.code_size = each->filesz;
        }
        object.end = max_u64(object.end, object.bias + each->vaddr + each->memsz);
    }
    if (object.start == UINT64_MAX)
        return NULL;
    if (!elf.symbols && looks_for_symbols)
        take_debugging_symbols(&elf);
    elf_fall_back_on_dynamic_symbols(&elf);
    return loading_describe(&elf, object, NULL, NULL);
}

static bool collides(const struct step *step, const struct object *objects)
{
    uint64_t start = step->start - step->offset;

    for (; objects; objects = objects->next)
        if (objects->start < start + step->file->size && start < objects->end)
            return true;
    return false;
}

/* Readers of the log tell objects apart by name. */
static const char *unique_name(const char *name, uint32_t number, const struct object *objects)
{
    size_t size = strlen(name) + sizeof("-4294967295");

    while (objects && strcmp(objects->name, name) != 0)
        objects = objects->next;
    return objects || strcmp(name, kernel_object()->name) == 0
               ? format(pool_keep(size), size, "%s-%u", name, number)
               : name;
}

const struct object *code_map_describe_all(void)
{
    const struct object *first = NULL, **link = &first;

    for (uint64_t i = 1; i < step_count; i++) {
        struct code_file *file = steps[i].file;

        if (!file || file->object)
            continue;
        uint64_t shift = collides(&steps[i], first) ? i << TAG_SHIFT : 0;

        if (!(file->object = describe(&steps[i], shift, true)))
            continue;
        file->base = shift + steps[i].start - steps[i].offset;
        file->object->name = unique_name(file->name, i, first);
        *link = file->object;
        link = &file->object->next;
    }
    return first;
}

/* NULL if no file is there. */
static const struct step *step_at(uint64_t tagged)
{
    uint64_t address = tagged & ADDRESS_MASK;
    const struct step *step = &steps[tagged >> TAG_SHIFT];

    while (step != steps && (address < step->start || address >= step->end))
        step = &steps[step->previous];
    return step->file ? step : NULL;
}

static uint64_t offset_at(const struct step *step, uint64_t tagged)
{
    return step->offset + ((tagged & ADDRESS_MASK) - step->start);
}

uint64_t code_map_locate(uint64_t tagged)
{
    if (tagged >> TAG_SHIFT >= step_count)
        return tagged;
    const struct step *step = step_at(tagged);

    return step && step->file->object ? step->file->base + offset_at(step, tagged)
                                      : (tagged & ADDRESS_MASK) | NOWHERE;
}

uint64_t code_map_identify(uint64_t tagged)
{
    const struct step *step = step_at(tagged);

    return step ? (uint64_t)step->file->data + offset_at(step, tagged) : 0;
}

static void turn_to_offsets(struct site *site, const struct elf *elf)
{
    for (; site; site = site->next) {
        uint64_t address = site->place;

        site->place = UINT64_MAX;
        for (const struct elf_segment *each = elf->segments;
             each < elf->segments + elf->segment_count; each++)
            if (each->type == PT_LOAD && address - each->vaddr < each->filesz)
                site->place = each->offset + (address - each->vaddr);
    }
}

static void find_functions(struct regions *regions, struct code_file *file, struct elf elf)
{
    const char *debugging_path = elf.symbols ? NULL : take_debugging_symbols(&elf);
    const char *path = debugging_path ? debugging_path : file->host_path;

    elf_fall_back_on_dynamic_symbols(&elf);

    const struct answer *answer =
        path && sites_has_mangled_names(&elf) ? view_ask(ASK_NAMES, path) : NULL;

    sites_find_functions(regions, &file->sites, &elf, NULL,
                         answer ? (struct names){answer->data, answer->size}
                                : names_of_given_files());
}

void code_map_find_sites(struct regions *regions)
{
    for (struct code_file *file = files; file; file = file->next) {
        struct problem problem;
        struct elf elf;

        if (!elf_open(&elf, file->data, file->size, &problem))
            continue;
        const struct elf_section *markers = sites_marker_section(&elf);

        if (markers)
            regions_add_markers(regions, &file->sites, elf.data + markers->offset, markers->size,
                                markers->addr);
        if (regions->function_count)
            find_functions(regions, file, elf);
        turn_to_offsets(file->sites.markers, &elf);
        turn_to_offsets(file->sites.functions, &elf);
    }
}

const struct sites *code_map_sites(uint64_t tagged)
{
    const struct step *step = step_at(tagged);

    return step ? &step->file->sites : NULL;
}

const struct object *code_map_describe(uint64_t tag)
{
    const struct object *first = NULL, **link = &first;

    for (const struct step *step = &steps[tag >> TAG_SHIFT]; step != steps;
         step = &steps[step->previous]) {
        struct object *object = step->file ? describe(step, 0, false) : NULL;

        if (object) {
            *link = object;
            link = &object->next;
        }
    }
    return first;
}
