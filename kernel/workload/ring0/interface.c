#include "kernel/workload/ring0/interface.h"

#include "include/bareperf.h"
#include "lib/libc.h"
#include "lib/string.h"

#define VERSION_SIZE 4

/* Each source file of the object has left a word in the section. 0 if there is none. */
static uint64_t version_of(const struct elf *elf)
{
    uint64_t version = 0;

    for (size_t i = 0; i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];

        if (section->type == SHT_NOBITS ||
            strcmp(elf_section_name(elf, section), ".bareperf.version") != 0)
            continue;
        for (uint64_t at = 0; at + VERSION_SIZE <= section->size; at += VERSION_SIZE)
            version = max_u64(version, load_le(elf->data + section->offset + at, VERSION_SIZE));
    }
    return version;
}

static bool check_version(const struct elf *elf, struct problem *problem)
{
    uint64_t version = version_of(elf);

    if (version > BAREPERF_INTERFACE_VERSION)
        return problem_set(problem,
                           "it was built for version %lu of the workload interface, and this image "
                           "has version %d: compile it with this bareperf's bareperf.h",
                           version, BAREPERF_INTERFACE_VERSION);
    for (size_t i = 0; !version && i < elf->symbol_count; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);

        if (elf->symbols[i].shndx == SHN_UNDEF && after_prefix(name, "bareperf_"))
            return problem_set(problem,
                               "it uses '%.60s' but carries no interface version: include "
                               "bareperf.h, or bareperf.inc in NASM",
                               name);
    }
    return true;
}

static bool has_section(const struct elf *elf, const char *prefix)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (after_prefix(elf_section_name(elf, &elf->sections[i]), prefix))
            return true;
    return false;
}

static const char *advice_without_entry(const struct elf *elf)
{
    if (elf_find_symbol(elf, "main") || elf_find_symbol(elf, "_start"))
        return "link a whole program, and give the executable";
    if (elf_find_symbol(elf, "_Z12workload_runv"))
        return "declare it extern \"C\", as bareperf.h does";
    if (has_section(elf, ".gnu.lto_"))
        return "compile it without -flto, which leaves out the machine code";
    return "put the code to measure in `void workload_run(void)`";
}

bool interface_check(const struct elf *elf, struct problem *problem)
{
    static const char *const entries[] = {"workload_run", "workload_setup", "workload_check"};

    if (!elf_find_symbol(elf, entries[0]))
        return problem_set(problem, "it defines no workload_run: %s", advice_without_entry(elf));
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        const struct elf_symbol *entry = elf_find_symbol(elf, entries[i]);

        if (entry && !elf_is_code(elf_section_of(elf, entry)))
            return problem_set(problem, "its %s is not in an executable section: put it in .text",
                               entries[i]);
    }
    return check_version(elf, problem);
}
