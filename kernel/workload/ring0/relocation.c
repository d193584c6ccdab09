#include "kernel/workload/ring0/relocation.h"

#include "lib/libc.h"

/* Each stores `term` + the addend - `origin`. Nothing is relaxed: what was written is what runs. */
static const struct kind {
    const char *name;
    uint8_t size;
    enum {
        SYMBOL,
        SYMBOL_SIZE,
        GOT_SLOT,
        GOT_START
    } term;
    enum {
        FROM_ZERO,
        FROM_PLACE,
        FROM_GOT
    } origin;
    enum {
        SIGNED,
        UNSIGNED,
        EITHER
    } range;
} kinds[] = {
    [1] = {"64", 8, SYMBOL, FROM_ZERO, EITHER},
    [2] = {"PC32", 4, SYMBOL, FROM_PLACE, SIGNED},
    [3] = {"GOT32", 4, GOT_SLOT, FROM_GOT, SIGNED},
    [4] = {"PLT32", 4, SYMBOL, FROM_PLACE, SIGNED},
    [9] = {"GOTPCREL", 4, GOT_SLOT, FROM_PLACE, SIGNED},
    [10] = {"32", 4, SYMBOL, FROM_ZERO, UNSIGNED},
    [11] = {"32S", 4, SYMBOL, FROM_ZERO, SIGNED},
    [12] = {"16", 2, SYMBOL, FROM_ZERO, EITHER},
    [13] = {"PC16", 2, SYMBOL, FROM_PLACE, SIGNED},
    [14] = {"8", 1, SYMBOL, FROM_ZERO, EITHER},
    [15] = {"PC8", 1, SYMBOL, FROM_PLACE, SIGNED},
    [24] = {"PC64", 8, SYMBOL, FROM_PLACE, SIGNED},
    [25] = {"GOTOFF64", 8, SYMBOL, FROM_GOT, SIGNED},
    [26] = {"GOTPC32", 4, GOT_START, FROM_PLACE, SIGNED},
    [27] = {"GOT64", 8, GOT_SLOT, FROM_GOT, SIGNED},
    [28] = {"GOTPCREL64", 8, GOT_SLOT, FROM_PLACE, SIGNED},
    [29] = {"GOTPC64", 8, GOT_START, FROM_PLACE, SIGNED},
    [30] = {"GOTPLT64", 8, GOT_SLOT, FROM_GOT, SIGNED},
    [31] = {"PLTOFF64", 8, SYMBOL, FROM_GOT, SIGNED},
    [32] = {"SIZE32", 4, SYMBOL_SIZE, FROM_ZERO, UNSIGNED},
    [33] = {"SIZE64", 8, SYMBOL_SIZE, FROM_ZERO, UNSIGNED},
    [41] = {"GOTPCRELX", 4, GOT_SLOT, FROM_PLACE, SIGNED},
    [42] = {"REX_GOTPCRELX", 4, GOT_SLOT, FROM_PLACE, SIGNED},
    [43] = {"CODE_4_GOTPCRELX", 4, GOT_SLOT, FROM_PLACE, SIGNED},
};

static bool fits(const struct kind *kind, uint64_t value)
{
    if (kind->size == sizeof(value))
        return true;
    uint64_t span = BIT(8 * kind->size);

    return (kind->range != SIGNED && value < span) ||
           (kind->range != UNSIGNED && value + span / 2 < span);
}

bool relocation_apply(const struct link *link, size_t section, const struct elf_rela *relocation,
                      struct problem *problem)
{
    const struct elf *elf = link->elf;
    uint64_t section_size = elf->sections[section].size;

    if (relocation->type == R_X86_64_NONE)
        return true;
    if (relocation->symbol >= elf->symbol_count)
        return elf_damaged(problem, "a relocation has no symbol");
    const struct elf_symbol *symbol = &elf->symbols[relocation->symbol];

    if (relocation->type >= COUNT_OF(kinds) || !kinds[relocation->type].size)
        return problem_set(problem,
                           "ring 0 has no relocation of type %u, which refers to '%.80s': build a "
                           "static executable",
                           relocation->type, elf_symbol_name(elf, symbol));
    const struct kind *kind = &kinds[relocation->type];

    if (relocation->offset > section_size || kind->size > section_size - relocation->offset)
        return elf_damaged(problem, "a relocation is outside its section");
    uint64_t place = link->section_addresses[section] + relocation->offset;
    const uint64_t terms[] = {
        [SYMBOL] = link->symbol_addresses[relocation->symbol],
        [SYMBOL_SIZE] = symbol->size,
        [GOT_SLOT] = link->got + relocation->symbol * GOT_SLOT_SIZE,
        [GOT_START] = link->got,
    };
    const uint64_t origins[] = {[FROM_ZERO] = 0, [FROM_PLACE] = place, [FROM_GOT] = link->got};
    uint64_t value = terms[kind->term] + relocation->addend - origins[kind->origin];

    if (!fits(kind, value))
        return problem_set(
            problem, "the address of '%.80s' does not fit in R_X86_64_%s: use a wider operand",
            elf_symbol_name(elf, symbol), kind->name);
    memcpy(link_bytes_at(link, place), &value, kind->size);
    return true;
}
