#include "kernel/probe/regions.h"

#include "arch/memory.h"
#include "kernel/log/log.h"
#include "kernel/probe/marker_note.h"
#include "lib/libc.h"
#include "lib/string.h"

static const struct {
    const char *symbol;
    enum site_kind kind;
} ways_out[] = {
    {"setjmp", SITE_SETJMP},        {"_setjmp", SITE_SETJMP},
    {"sigsetjmp", SITE_SETJMP},     {"__sigsetjmp", SITE_SETJMP},
    {"_Unwind_SetIP", SITE_SET_IP}, {"swapcontext", SITE_SWITCH},
    {"setcontext", SITE_SWITCH},    {"exit", SITE_EXIT},
};

static struct region *find(struct regions *regions, const char *name, size_t first)
{
    for (size_t i = first; i < regions->count; i++)
        if (strcmp(regions->list[i].name, name) == 0)
            return &regions->list[i];
    return NULL;
}

enum status regions_create(struct regions **created, const char *const *patterns, size_t count,
                           bool takes_markers)
{
    struct regions *regions = *created = SCRATCH_ARRAY(struct regions, 1);

    if (!regions)
        return log_out_of_memory("the regions");
    if (count > MAX_FUNCTION_REGIONS)
        return log_error(STATUS_BAD_REQUEST, "--function may be given at most %d times",
                         MAX_FUNCTION_REGIONS);
    for (size_t i = 0; i < count; i++) {
        if (!*patterns[i] || strlen(patterns[i]) > LONGEST_REGION_NAME)
            return log_error(STATUS_BAD_REQUEST,
                             "--function takes a name of 1 to %d bytes, in "
                             "which * stands for any part",
                             LONGEST_REGION_NAME);
        if (!find(regions, patterns[i], 0))
            regions->list[regions->count++] =
                (struct region){patterns[i], .is_function = true, .near.word = patterns[i]};
    }
    regions->function_count = regions->count;
    regions->takes_markers = takes_markers;
    return STATUS_OK;
}

static void add_site(struct regions *regions, struct site **list, struct site site)
{
    struct site *added = SCRATCH_ARRAY(struct site, 1);

    if (!added) {
        regions->problem = "there is not enough memory for them";
        return;
    }
    site.next = *list;
    *added = site;
    *list = added;
    *(site.kind <= SITE_END ? &regions->marker_sites : &regions->function_sites) += 1;
}

/* A control character would break the line that has the name. */
static struct region *region_of_marker(struct regions *regions, const char *given)
{
    char name[LONGEST_REGION_NAME + 1] = "", *kept;

    for (size_t i = 0; given[i]; i++)
        name[i] = (uint8_t)given[i] < ' ' ? '?' : given[i];
    struct region *region = find(regions, name, regions->function_count);

    if (region || regions->count == MAX_REGIONS ||
        !(kept = memory_scratch_text(name, strlen(name))))
        return region;
    regions->list[regions->count] = (struct region){.name = kept};
    return &regions->list[regions->count++];
}

void regions_add_markers(struct regions *regions, struct sites *sites, const uint8_t *notes,
                         size_t size, uint64_t address)
{
    struct marker_note note;

    for (size_t offset = 0; regions->takes_markers && offset < size;) {
        if (!marker_note_read(notes, size, &offset, &note)) {
            regions->problem = "its section " MARKER_SECTION " is damaged";
            return;
        }
        if (!note.name)
            continue;
        bool has_fit_name = *note.name && strlen(note.name) <= LONGEST_REGION_NAME;
        const struct region *region = has_fit_name ? region_of_marker(regions, note.name) : NULL;

        if (region)
            add_site(regions, &sites->markers,
                     (struct site){address + note.distance, note.is_end ? SITE_END : SITE_BEGIN,
                                   .region = region - regions->list});
        else
            regions->problem = has_fit_name ? "there may be at most 256, with those of --function"
                                            : "a marker's name must have 1 to 200 bytes";
    }
}

static bool is_last_part(const char *part, const char *name)
{
    size_t extra = strlen(name) - min_u64(strlen(part), strlen(name));

    return extra && strchr(":.", name[extra - 1]) && strcmp(name + extra, part) == 0;
}

uint64_t regions_match(struct regions *regions, const char *name)
{
    uint64_t matches = 0;

    for (size_t i = 0; i < regions->function_count; i++) {
        struct region *region = &regions->list[i];

        if (glob_matches(name, region->name, true))
            matches |= BIT(i);
        else if (region->was_found)
            continue;
        else if (is_last_part(region->name, name))
            region->near = (struct suggestion){region->name, .best = name};
        else
            suggestion_offer(&region->near, name);
    }
    return matches;
}

void regions_add_function(struct regions *regions, struct sites *sites, const char *symbol,
                          uint64_t address, bool is_resolver, uint64_t matches)
{
    for (unsigned i = 0; i < regions->function_count; i++) {
        if (!(matches & BIT(i)))
            continue;
        regions->list[i].was_found = true;
        add_site(regions, &sites->functions,
                 (struct site){address, is_resolver ? SITE_RESOLVER : SITE_FUNCTION, .region = i});
    }
    for (size_t i = 0; i < COUNT_OF(ways_out); i++)
        if (strcmp(symbol, ways_out[i].symbol) == 0)
            add_site(regions, &sites->functions, (struct site){address, .kind = ways_out[i].kind});
}

enum status regions_check(const struct regions *regions, const char *workload)
{
    static const char advice[] = "it may have been inlined, which __attribute__((noinline)) "
                                 "prevents, or its name stripped";

    if (regions->problem)
        return log_error(STATUS_BAD_REQUEST, "the regions of %s cannot be counted: %s", workload,
                         regions->problem);
    for (const struct region *each = regions->list; each < regions->list + regions->function_count;
         each++) {
        for (size_t i = regions->function_count; i < regions->count; i++)
            if (strcmp(regions->list[i].name, each->name) == 0)
                return log_error(STATUS_BAD_REQUEST,
                                 "%s has a marked region '%s' too, and their results could not be "
                                 "told apart: rename it, or give a glob such as '%s*'",
                                 workload, each->name, each->name);
        if (each->was_found)
            continue;
        if (each->near.best)
            return log_error(STATUS_BAD_REQUEST,
                             "%s has no function '%s': did you mean '%.200s'? If not, %s", workload,
                             each->name, each->near.best, advice);
        return log_error(STATUS_BAD_REQUEST, "%s has no function '%s': %s", workload, each->name,
                         advice);
    }
    return STATUS_OK;
}
