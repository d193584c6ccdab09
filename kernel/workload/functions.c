#include "kernel/workload/functions.h"

#include "lib/libc.h"
#include "lib/sort.h"

/* Assembly code seldom gives its labels a type. NASM calls its local ones FUNCTION.LABEL. */
bool functions_has(const struct elf *elf, const struct elf_symbol *symbol)
{
    const char *name = elf_symbol_name(elf, symbol);

    if (!*name || !elf_is_code(elf_section_of(elf, symbol)))
        return false;
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
           (symbol->type == STT_NOTYPE && !strchr(name, '.'));
}

/* Leading underscores mark a library's inner names, and a dot marks a section's. */
static size_t obscurity(const char *name)
{
    size_t count = 0;

    while (name[count] == '_')
        count++;
    return *name == '.' ? SIZE_MAX : count;
}

/* Of several names for one address, the first is the one that a programmer would use. */
static int by_address(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    if (left->start != right->start)
        return compare_u64(left->start, right->start);
    if (left->size != right->size)
        return compare_u64(right->size, left->size);
    int order = compare_u64(obscurity(left->name), obscurity(right->name));

    return order ? order : strcmp(left->name, right->name);
}

static bool covers(const struct symbol *function, uint64_t address)
{
    return address - function->start < max_u64(function->size, 1);
}

size_t functions_collect(const struct elf *elf, const uint64_t *section_addresses, uint64_t bias,
                         struct symbol *functions)
{
    size_t count = 0, kept = 0;

    for (size_t i = 0; i < elf->symbol_count; i++) {
        const struct elf_symbol *symbol = &elf->symbols[i];

        if (!functions_has(elf, symbol))
            continue;
        uint64_t base = bias + (section_addresses ? section_addresses[symbol->shndx] : 0);

        functions[count++] =
            (struct symbol){base + symbol->value, symbol->size, elf_symbol_name(elf, symbol)};
    }
    for (size_t i = 1; i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];
        uint64_t start = bias + (section_addresses ? section_addresses[i] : section->addr);

        if (elf_is_code(section) && section->size)
            functions[count++] = (struct symbol){start, 0, elf_section_name(elf, section)};
    }
    sort(functions, count, sizeof(*functions), by_address);
    for (size_t i = 0; i < count; i++)
        if (!kept || !covers(&functions[kept - 1], functions[i].start))
            functions[kept++] = functions[i];
    return kept;
}
