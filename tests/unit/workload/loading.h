/* Takes any bytes through the loaders' parsers, in exactly sized memory so that ASan sees a slip.
 */
#ifndef TESTS_UNIT_WORKLOAD_LOADING_H
#define TESTS_UNIT_WORKLOAD_LOADING_H

#include <stdlib.h>
#include <string.h>

#include "kernel/workload/functions.h"
#include "kernel/workload/linux/tasks/executable.h"
#include "kernel/workload/ring0/interface.h"
#include "kernel/workload/ring0/link.h"

#define LARGEST_TRIED_LINK (16 * MIB)

static void require(bool promise)
{
    if (!promise)
        abort();
}

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    require(memory);
    return memory;
}

static const struct link_import *find_any_import(const char *name)
{
    static const struct link_import function = {"function", "", false},
                                    variable = {"variable", "", true};

    return strcmp(name, "stdout") == 0 ? &variable : strchr(name, 'r') ? &function : NULL;
}

static bool visit_all(void *context, uint64_t address)
{
    (void)context, (void)address;
    return true;
}

static void check_functions(const struct elf *elf, const uint64_t *section_addresses)
{
    struct symbol *functions = zeroed(elf->symbol_count + elf->section_count, sizeof(*functions));
    size_t count = functions_collect(elf, section_addresses, 0, functions);

    for (size_t i = 1; i < count; i++)
        require(functions[i].start > functions[i - 1].start);
    free(functions);
}

static bool try_object(const struct elf *elf, struct problem *problem)
{
    struct link link = {
        .elf = elf,
        .find_import = find_any_import,
        .section_addresses = zeroed(elf->section_count, sizeof(uint64_t)),
        .symbol_addresses = zeroed(elf->symbol_count, sizeof(uint64_t)),
    };
    bool accepted = interface_check(elf, problem) && link_layout(&link, problem);
    const struct link_extent *last = &link.parts[PART_ZEROED];

    require(!accepted || last->start + last->size <= LINK_END);
    if (accepted && last->start <= LINK_BASE + LARGEST_TRIED_LINK) {
        for (unsigned part = 0; part < PART_ZEROED; part++)
            link.parts[part].bytes = zeroed(link.parts[part].size, 1);
        accepted = link_write(&link, problem);
        link_constructors(&link, visit_all, NULL);
        check_functions(elf, link.section_addresses);
    }
    for (unsigned part = 0; part < PART_ZEROED; part++)
        free(link.parts[part].bytes);
    free(link.section_addresses);
    free(link.symbol_addresses);
    return accepted;
}

static bool try_executable(const struct elf *elf, struct problem *problem)
{
    struct executable executable;

    if (!executable_read(&executable, elf, problem))
        return false;
    require(executable.entry >= USER_LOWEST && executable.entry < executable.end &&
            executable.end <= USER_HIGHEST);
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct elf_segment *segment = &elf->segments[i];

        if (segment->type == PT_LOAD && segment->memsz && segment->filesz)
            require(segment->offset >= (segment->vaddr + executable.bias) % 4096 &&
                    segment->offset + segment->filesz <= elf->size);
    }
    check_functions(elf, NULL);
    return true;
}

/* The copy is at an odd address, as a file in an archive may be. */
static bool try_loading(const uint8_t *data, size_t size)
{
    uint8_t *block = zeroed(size + 1, 1), *copy = memcpy(block + 1, data, size);
    struct problem problem = {""};
    struct elf elf;
    bool accepted = elf_open(&elf, copy, size, &problem) &&
                    (elf_is_relocatable(copy, size) ? try_object : try_executable)(&elf, &problem);

    require(accepted == !*problem.text);
    free(block);
    return accepted;
}

#endif
