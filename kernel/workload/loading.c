#include "kernel/workload/loading.h"

#include "kernel/log/log.h"
#include "kernel/workload/functions.h"
#include "lib/libc.h"

enum status loading_refuse(const char *name, const struct problem *problem)
{
    return log_error(STATUS_BAD_REQUEST, "cannot run '%s': %s", name, problem->text);
}

struct object *loading_describe(const struct elf *elf, struct object described,
                                const uint64_t *section_addresses, const struct symbol *stubs)
{
    struct object *object = SCRATCH_ARRAY(struct object, 1);
    struct symbol *functions =
        SCRATCH_ARRAY(struct symbol, elf->symbol_count + elf->section_count + 1);

    if (!object || !functions)
        return NULL;
    *object = described;
    object->symbols = functions;
    object->symbol_count = functions_collect(elf, section_addresses, object->bias, functions);
    if (stubs)
        functions[object->symbol_count++] = *stubs;
    return object;
}

bool restorable_map(const struct restorable *memory, unsigned flags)
{
    void *alias = paging_map_new(memory->start, memory->size, flags | MAP_WRITE | MAP_UNWRITTEN);

    if (alias && memory->initial)
        memcpy(alias, memory->initial, memory->size);
    return alias;
}

void restorable_restore(const struct restorable *memory)
{
    for (uint64_t offset = 0; offset < memory->size; offset += PAGE_SIZE) {
        void *page = (void *)(memory->start + offset);
        unsigned flags;

        if (!paging_query((uint64_t)page, NULL, &flags) || flags & MAP_UNWRITTEN)
            continue;
        if (memory->initial)
            memcpy(page, memory->initial + offset, PAGE_SIZE);
        else
            memset(page, 0, PAGE_SIZE);
    }
}
