#include "kernel/workload/loading.h"

#include "kernel/log/log.h"
#include "kernel/workload/functions.h"
#include "lib/crc32.h"
#include "lib/libc.h"

enum status loading_refuse(const struct file *file, const struct problem *problem)
{
    return log_error(STATUS_BAD_REQUEST, "cannot run '%s': %s", file->name, problem->text);
}

bool loading_describe(struct workload *workload, const struct elf *elf, struct object described,
                      const uint64_t *section_addresses, const struct symbol *stubs)
{
    struct object *object = SCRATCH_ARRAY(struct object, 1);
    struct symbol *functions =
        SCRATCH_ARRAY(struct symbol, elf->symbol_count + elf->section_count + 1);

    if (!object || !functions)
        return false;
    *object = described;
    object->name = workload->name;
    object->crc32 = crc32_update(0, elf->data, elf->size);
    object->symbols = functions;
    object->symbol_count = functions_collect(elf, section_addresses, object->bias, functions);
    if (stubs)
        functions[object->symbol_count++] = *stubs;
    workload->object = object;
    return true;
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
