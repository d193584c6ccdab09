#include "kernel/workload/sites.h"

#include "arch/memory.h"
#include "kernel/probe/marker_note.h"
#include "kernel/request/files.h"
#include "kernel/workload/functions.h"
#include "lib/libc.h"
#include "lib/string.h"

/* A pair is its symbol, which the name follows. */
struct index {
    const char **pairs;
    size_t count;
};

struct names names_of_given_files(void)
{
    const struct file *file = files_find(NAMES_FILE);

    return file ? (struct names){(const char *)file->data, file->size} : (struct names){0};
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

static struct index make_index(struct regions *regions, struct names names)
{
    struct index index = {0};
    size_t texts = 0;

    for (size_t i = 0; i < names.size; i++)
        texts += !names.pairs[i];
    if (!(index.pairs = SCRATCH_ARRAY(const char *, texts / 2 + 1))) {
        regions->problem = "there is not enough memory for their names";
        return index;
    }
    for (const char *pair = names.pairs; index.count < texts / 2; pair = after(after(pair)))
        index.pairs[index.count++] = pair;
    return index;
}

static uint64_t match_names_of(struct regions *regions, const struct index *index,
                               const char *symbol)
{
    size_t low = 0;
    uint64_t matches = 0;

    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (strcmp(index->pairs[middle], symbol) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < index->count && strcmp(index->pairs[low], symbol) == 0; low++)
        matches |= regions_match(regions, after(index->pairs[low]));
    return matches;
}

/* The end of the function's own name in the symbol of a version of it, or of a copy that the
 * compiler made; else NULL. A ".cold" part is jumped to, and so is no copy. */
static const char *end_of_stem(const char *symbol)
{
    static const char *const marks[] = {"@",      ".constprop.", ".isra.",
                                        ".part.", ".lto_priv.",  ".llvm."};

    for (const char *rest = symbol + 1; *rest; rest++)
        for (size_t i = 0; (*rest == '.' || *rest == '@') && i < COUNT_OF(marks); i++)
            if (after_prefix(rest, marks[i]))
                return rest;
    return NULL;
}

static bool is_cold_part(const char *symbol)
{
    return glob_matches(symbol, "*.cold", true) || glob_matches(symbol, "*.cold.*", true);
}

static uint64_t match_symbol(struct regions *regions, const struct index *index, const char *symbol)
{
    uint64_t matches = regions_match(regions, symbol) | match_names_of(regions, index, symbol);
    const char *end = end_of_stem(symbol);
    char *stem = end ? memory_scratch_text(symbol, end - symbol) : NULL;

    if (stem)
        matches |= regions_match(regions, stem);
    return matches && is_cold_part(symbol) ? 0 : matches;
}

bool sites_has_mangled_names(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);

        if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
            return true;
    }
    return false;
}

/* A stripped file with a static libgcc. The C library has such tables too, and loads an unwinder.
 */
static bool hides_unwinder(const struct elf *elf)
{
    bool can_catch = false;

    for (size_t i = 0; i < elf->section_count; i++)
        can_catch |= strcmp(elf_section_name(elf, &elf->sections[i]), ".gcc_except_table") == 0;
    for (size_t i = 0; can_catch && i < elf->symbol_count; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);

        can_catch = !after_prefix(name, "_Unwind_") && !after_prefix(name, "__gxx_personality") &&
                    !(strcmp(name, "setjmp") == 0 && functions_has(elf, &elf->symbols[i]));
    }
    return can_catch;
}

void sites_find_functions(struct regions *regions, struct sites *sites, const struct elf *elf,
                          const uint64_t *section_addresses, struct names names)
{
    struct index index = make_index(regions, names);

    regions->has_hidden_unwinder |= hides_unwinder(elf);
    for (const struct elf_symbol *symbol = elf->symbols; symbol < elf->symbols + elf->symbol_count;
         symbol++) {
        const char *name = elf_symbol_name(elf, symbol);

        if (functions_has(elf, symbol))
            regions_add_function(
                regions, sites, name,
                symbol->value + (section_addresses ? section_addresses[symbol->shndx] : 0),
                symbol->type == STT_GNU_IFUNC, match_symbol(regions, &index, name));
    }
}

const struct elf_section *sites_marker_section(const struct elf *elf)
{
    for (const struct elf_section *each = elf->sections; each < elf->sections + elf->section_count;
         each++)
        if (each->type != SHT_NOBITS && strcmp(elf_section_name(elf, each), MARKER_SECTION) == 0)
            return each;
    return NULL;
}
