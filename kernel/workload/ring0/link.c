#include "kernel/workload/ring0/link.h"

#include "arch/memory.h"
#include "kernel/workload/ring0/relocation.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

#define LARGEST_ALIGNMENT LARGE_PAGE_SIZE
#define LOWEST_PRIORITY   65535

/* The image is too far away for a direct call: jmp [rip + displacement], int3, int3, and the
 * address. Each has a cache line to itself: Zen misses a line that is read through two pages. */
struct PACKED stub {
    uint8_t jump[2];
    uint32_t displacement;
    uint8_t padding[2];
    const void *target;
    uint8_t rest_of_line[48];
};

#define STUB_SIZE sizeof(struct stub)

static enum link_part part_of(const struct elf_section *section)
{
    if (section->flags & SHF_EXECINSTR)
        return PART_CODE;
    if (!(section->flags & SHF_WRITE))
        return PART_CONSTANTS;
    return section->type == SHT_NOBITS ? PART_ZEROED : PART_DATA;
}

static bool check_section(const struct elf *elf, const struct elf_section *section,
                          struct problem *problem)
{
    if (section->type == SHT_REL)
        return elf_damaged(problem, "it has relocations without addends");
    if (elf_is_code(section) && section->flags & SHF_WRITE)
        return problem_set(problem,
                           "its section '%.60s' is both writable and executable: move the data "
                           "to a section of its own",
                           elf_section_name(elf, section));
    return true;
}

static bool check_symbol(const struct elf *elf, const struct elf_symbol *symbol,
                         struct problem *problem)
{
    if (symbol->type != STT_TLS && symbol->type != STT_GNU_IFUNC)
        return true;
    return problem_set(problem,
                       "'%.80s' is %s, which ring 0 does not have: make it an ordinary one, or "
                       "build a static executable",
                       elf_symbol_name(elf, symbol),
                       symbol->type == STT_TLS ? "a thread-local variable"
                                               : "an indirect function");
}

static bool check_features(const struct elf *elf, struct problem *problem)
{
    for (size_t i = 0; i < elf->symbol_count; i++)
        if (!check_symbol(elf, &elf->symbols[i], problem))
            return false;
    for (size_t i = 0; i < elf->section_count; i++)
        if (!check_section(elf, &elf->sections[i], problem))
            return false;
    return true;
}

/* Takes room at `*next` and gives its address. */
static bool place(uint64_t *next, uint64_t size, uint64_t alignment, uint64_t *address,
                  struct problem *problem)
{
    if (alignment & (alignment - 1) || alignment > LARGEST_ALIGNMENT)
        return problem_set(
            problem, "it asks for an alignment of %'lu: use a power of two up to 2 MiB", alignment);
    *address = align_up(*next, max_u64(alignment, 1));
    if (size > LINK_END - *address)
        return problem_set(problem,
                           "its code and data come to more than %'lu MiB: take large arrays from "
                           "malloc() in workload_setup",
                           (LINK_END - LINK_BASE) / MIB);
    *next = *address + size;
    return true;
}

static bool place_sections(struct link *link, enum link_part part, uint64_t *next,
                           struct problem *problem)
{
    for (size_t i = 1; i < link->elf->section_count; i++) {
        const struct elf_section *section = &link->elf->sections[i];

        if (section->flags & SHF_ALLOC && part_of(section) == part &&
            !place(next, section->size, section->addralign, &link->section_addresses[i], problem))
            return false;
    }
    return true;
}

static const struct link_import *import_for(const struct link *link, size_t index)
{
    const struct elf_symbol *symbol = &link->elf->symbols[index];

    return symbol->shndx == SHN_UNDEF ? link->find_import(elf_symbol_name(link->elf, symbol))
                                      : NULL;
}

static bool place_stubs(struct link *link, uint64_t *next, struct problem *problem)
{
    link->code_end = *next;
    for (size_t i = 1; i < link->elf->symbol_count; i++)
        if (import_for(link, i) &&
            !place(next, STUB_SIZE, STUB_SIZE, &link->symbol_addresses[i], problem))
            return false;
    return true;
}

/* The value of a common symbol is its alignment. */
static bool place_commons(struct link *link, uint64_t *next, struct problem *problem)
{
    for (size_t i = 1; i < link->elf->symbol_count; i++) {
        const struct elf_symbol *symbol = &link->elf->symbols[i];

        if ((symbol->shndx == SHN_COMMON || symbol->shndx == SHN_LARGE_COMMON) &&
            !place(next, symbol->size, symbol->value, &link->symbol_addresses[i], problem))
            return false;
    }
    return true;
}

/* What the linker adds to the object's own sections. */
static bool place_additions(struct link *link, enum link_part part, uint64_t *next,
                            struct problem *problem)
{
    switch (part) {
    case PART_CODE:
        return place_stubs(link, next, problem);
    case PART_CONSTANTS:
        return place(next, link->elf->symbol_count * GOT_SLOT_SIZE, GOT_SLOT_SIZE, &link->got,
                     problem);
    case PART_ZEROED:
        return place_commons(link, next, problem);
    default:
        return true;
    }
}

/* A weak symbol that nothing defines stays 0. */
static bool resolve_symbols(struct link *link, struct problem *problem)
{
    struct name_list missing = {0};

    for (size_t i = 1; i < link->elf->symbol_count; i++) {
        const struct elf_symbol *symbol = &link->elf->symbols[i];
        const char *name = elf_symbol_name(link->elf, symbol);
        uint64_t *address = &link->symbol_addresses[i];

        if (elf_section_of(link->elf, symbol))
            *address = link->section_addresses[symbol->shndx] + symbol->value;
        else if (symbol->shndx == SHN_ABS)
            *address = symbol->value;
        else if (strcmp(name, "_GLOBAL_OFFSET_TABLE_") == 0)
            *address = link->got;
        else if (!*address && symbol->binding == STB_GLOBAL)
            name_list_add(&missing, "'", name);
    }
    return !missing.count ||
           problem_set(problem,
                       "ring 0 does not provide %s: define what is missing, or build a "
                       "static executable, which has a whole C library",
                       name_list_text(&missing));
}

bool link_layout(struct link *link, struct problem *problem)
{
    uint64_t next = LINK_BASE;

    if (!check_features(link->elf, problem))
        return false;
    for (enum link_part part = 0; part < LINK_PARTS; part++) {
        link->parts[part].start = next;
        if (!place_sections(link, part, &next, problem) ||
            !place_additions(link, part, &next, problem))
            return false;
        next = align_up(next, PAGE_SIZE);
        link->parts[part].size = next - link->parts[part].start;
    }
    return resolve_symbols(link, problem);
}

uint8_t *link_bytes_at(const struct link *link, uint64_t address)
{
    const struct link_extent *part = &link->parts[PART_DATA];

    while (address < part->start)
        part--;
    return part->bytes + (address - part->start);
}

bool link_has_stub(const struct link *link, size_t symbol)
{
    const struct link_import *import = import_for(link, symbol);

    return import && !import->is_variable;
}

uint64_t link_stub_target_address(const struct link *link, size_t symbol)
{
    uint64_t stub = link->symbol_addresses[symbol];

    return LINK_END + (stub - link->code_end) / STUB_SIZE * PAGE_SIZE + stub % PAGE_SIZE +
           offsetof(struct stub, target);
}

static void write_import(const struct link *link, size_t symbol, const struct link_import *import)
{
    uint64_t address = link->symbol_addresses[symbol],
             after_jump = address + offsetof(struct stub, padding);
    struct stub stub = {{0xff, 0x25},
                        link_stub_target_address(link, symbol) - after_jump,
                        {0xcc, 0xcc},
                        .target = import->value};

    if (import->is_variable)
        memcpy(link_bytes_at(link, address), &import->value, sizeof(import->value));
    else
        memcpy(link_bytes_at(link, address), &stub, sizeof(stub));
}

static bool has_bytes(const struct link *link, size_t index)
{
    const struct elf_section *section = &link->elf->sections[index];

    return link->section_addresses[index] && section->type != SHT_NOBITS && section->size;
}

static bool relocate_section(const struct link *link, const struct elf_section *table,
                             struct problem *problem)
{
    if (table->info >= link->elf->section_count || table->entsize != sizeof(struct elf_rela))
        return elf_damaged(problem, "a table of relocations is malformed");
    if (!has_bytes(link, table->info))
        return true;
    for (size_t i = 0; i < table->size / sizeof(struct elf_rela); i++) {
        const struct elf_rela *all = (const struct elf_rela *)(link->elf->data + table->offset);

        if (!relocation_apply(link, table->info, &all[i], problem))
            return false;
    }
    return true;
}

bool link_write(const struct link *link, struct problem *problem)
{
    const struct elf *elf = link->elf;

    for (size_t i = 1; i < elf->section_count; i++)
        if (has_bytes(link, i))
            memcpy(link_bytes_at(link, link->section_addresses[i]),
                   elf->data + elf->sections[i].offset, elf->sections[i].size);
    for (size_t i = 1; i < elf->symbol_count; i++) {
        const struct link_import *import = import_for(link, i);

        if (import)
            write_import(link, i, import);
        memcpy(link_bytes_at(link, link->got + i * GOT_SLOT_SIZE), &link->symbol_addresses[i],
               GOT_SLOT_SIZE);
    }
    for (size_t i = 1; i < elf->section_count; i++)
        if (elf->sections[i].type == SHT_RELA &&
            !relocate_section(link, &elf->sections[i], problem))
            return false;
    return true;
}

/* Tables run by priority, as in .init_array.101, then in the file's order. 0: not such a table. */
static uint64_t constructor_rank(const struct link *link, size_t index)
{
    const char *name = elf_section_name(link->elf, &link->elf->sections[index]);
    const char *suffix = after_prefix(name, ".init_array");
    uint64_t priority = LOWEST_PRIORITY;

    if (!suffix || !has_bytes(link, index))
        return 0;
    if (*suffix == '.')
        scan_number(suffix + 1, &priority);
    return min_u64(priority, LOWEST_PRIORITY) * SHN_LORESERVE + index;
}

static uint64_t next_constructor_rank(const struct link *link, uint64_t last)
{
    uint64_t next = UINT64_MAX;

    for (size_t i = 1; i < link->elf->section_count; i++) {
        uint64_t rank = constructor_rank(link, i);

        if (rank > last)
            next = min_u64(next, rank);
    }
    return next;
}

void link_constructors(const struct link *link, bool (*visit)(void *context, uint64_t address),
                       void *context)
{
    for (uint64_t rank = 0; (rank = next_constructor_rank(link, rank)) != UINT64_MAX;) {
        size_t index = rank % SHN_LORESERVE;
        const uint8_t *table = link_bytes_at(link, link->section_addresses[index]);

        for (size_t i = 0; i < link->elf->sections[index].size / sizeof(uint64_t); i++)
            if (!visit(context, load_le(table + i * sizeof(uint64_t), sizeof(uint64_t))))
                return;
    }
}
