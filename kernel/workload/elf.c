#include "kernel/workload/elf.h"

#include "lib/libc.h"

bool elf_has_magic(const void *data, size_t size)
{
    return size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0;
}

bool elf_is_relocatable(const void *data, size_t size)
{
    const struct elf_header *header = data;

    return elf_has_magic(data, size) && size >= sizeof(*header) && header->type == ET_REL;
}

bool elf_damaged(struct problem *problem, const char *what)
{
    return problem_set(problem, "it is cut or damaged (%s): build or copy it again", what);
}

static bool holds(const struct elf *elf, uint64_t offset, uint64_t size)
{
    return size == 0 || (offset <= elf->size && size <= elf->size - offset);
}

static const char *machine_name(unsigned machine)
{
    static const char *const names[] = {
        [EM_MIPS] = "MIPS", [EM_PPC] = "PowerPC",     [EM_PPC64] = "PowerPC", [EM_S390] = "IBM Z",
        [EM_ARM] = "Arm",   [EM_AARCH64] = "AArch64", [EM_RISCV] = "RISC-V",
    };

    return machine < COUNT_OF(names) && names[machine] ? names[machine] : "another processor";
}

static bool check_header(const struct elf *elf, struct problem *problem)
{
    const struct elf_header *header = elf->header;

    if (!elf_has_magic(elf->data, elf->size) || elf->size < sizeof(*header))
        return elf_damaged(problem, "it has no whole ELF header");
    unsigned machine =
        header->encoding == ELFDATA2LSB ? header->machine : __builtin_bswap16(header->machine);

    if (machine != EM_X86_64 && machine != EM_386)
        return problem_set(problem, "it is for %s (ELF machine %u): build it for x86-64",
                           machine_name(machine), machine);
    if (header->class == ELFCLASS32 || machine == EM_386)
        return problem_set(problem, "it is 32-bit: build it with -m64, or with nasm -f elf64");
    if (header->class != ELFCLASS64 || header->encoding != ELFDATA2LSB)
        return elf_damaged(problem, "its class or byte order is unknown");
    if (header->type != ET_REL && header->type != ET_EXEC && header->type != ET_DYN)
        return problem_set(problem,
                           "it is an ELF file of type %u, such as a core dump: give an object "
                           "file or a static executable",
                           header->type);
    return true;
}

static bool open_segments(struct elf *elf, struct problem *problem)
{
    const struct elf_header *header = elf->header;

    if (!header->phnum)
        return true;
    if (header->phentsize != sizeof(struct elf_segment) ||
        !holds(elf, header->phoff, header->phnum * sizeof(struct elf_segment)))
        return elf_damaged(problem, "the program headers are outside the file");
    elf->segments = (const struct elf_segment *)(elf->data + header->phoff);
    elf->segment_count = header->phnum;
    for (size_t i = 0; i < elf->segment_count; i++)
        if (!holds(elf, elf->segments[i].offset, elf->segments[i].filesz))
            return elf_damaged(problem, "a segment is outside the file");
    return true;
}

static bool open_symbols(struct elf *elf, const struct elf_section *table, struct problem *problem)
{
    if (table->entsize != sizeof(struct elf_symbol) || elf->symbols)
        return elf_damaged(problem, "its symbol table is malformed");
    elf->symbols = (const struct elf_symbol *)(elf->data + table->offset);
    elf->symbol_count = table->size / sizeof(struct elf_symbol);
    elf->symbol_names = table->link;
    for (size_t i = 0; i < elf->symbol_count; i++)
        if (elf->symbols[i].shndx >= elf->section_count && elf->symbols[i].shndx < SHN_LORESERVE)
            return elf_damaged(problem, "a symbol is in a section that does not exist");
    return true;
}

static bool open_sections(struct elf *elf, struct problem *problem)
{
    const struct elf_header *header = elf->header;

    if (!header->shoff)
        return true;
    if (!header->shnum || header->shnum >= SHN_LORESERVE)
        return problem_set(problem, "it has more than %'d sections: leave out -ffunction-sections",
                           SHN_LORESERVE - 1);
    if (header->shentsize != sizeof(struct elf_section) ||
        !holds(elf, header->shoff, header->shnum * sizeof(struct elf_section)))
        return elf_damaged(problem, "the section headers are outside the file");
    elf->sections = (const struct elf_section *)(elf->data + header->shoff);
    elf->section_count = header->shnum;
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];

        if (section->type != SHT_NOBITS && !holds(elf, section->offset, section->size))
            return elf_damaged(problem, "a section is outside the file");
        if (section->type == SHT_SYMTAB && section->size && !open_symbols(elf, section, problem))
            return false;
    }
    return true;
}

bool elf_open(struct elf *elf, const void *data, size_t size, struct problem *problem)
{
    *elf = (struct elf){.data = data, .size = size, .header = data};
    return check_header(elf, problem) && open_segments(elf, problem) && open_sections(elf, problem);
}

void elf_fall_back_on_dynamic_symbols(struct elf *elf)
{
    struct problem ignored;

    for (size_t i = 0; i < elf->section_count && !elf->symbols; i++) {
        struct elf with_them = *elf;

        if (elf->sections[i].type == SHT_DYNSYM &&
            open_symbols(&with_them, &elf->sections[i], &ignored))
            *elf = with_them;
    }
}

/* The linker gives the note a section of its own. */
const uint8_t *elf_build_id(const struct elf *elf, size_t *size)
{
    const size_t head_size = sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU);

    for (const struct elf_section *each = elf->sections; each < elf->sections + elf->section_count;
         each++) {
        if (each->type == SHT_NOTE && each->size > head_size &&
            strcmp(elf_section_name(elf, each), ".note.gnu.build-id") == 0) {
            *size = each->size - head_size;
            return elf->data + each->offset + head_size;
        }
    }
    return NULL;
}

static const char *string_at(const struct elf *elf, size_t table_index, uint32_t offset)
{
    if (table_index >= elf->section_count)
        return "";
    const struct elf_section *table = &elf->sections[table_index];

    if (table->type != SHT_STRTAB || offset >= table->size ||
        elf->data[table->offset + table->size - 1])
        return "";
    return (const char *)elf->data + table->offset + offset;
}

const char *elf_section_name(const struct elf *elf, const struct elf_section *section)
{
    return string_at(elf, elf->header->shstrndx, section->name);
}

const struct elf_section *elf_section_of(const struct elf *elf, const struct elf_symbol *symbol)
{
    bool in_section = symbol->shndx != SHN_UNDEF && symbol->shndx < SHN_LORESERVE;

    return in_section ? &elf->sections[symbol->shndx] : NULL;
}

const char *elf_symbol_name(const struct elf *elf, const struct elf_symbol *symbol)
{
    const struct elf_section *section = elf_section_of(elf, symbol);

    if (symbol->type == STT_SECTION && section)
        return elf_section_name(elf, section);
    return string_at(elf, elf->symbol_names, symbol->name);
}

const struct elf_symbol *elf_find_symbol(const struct elf *elf, const char *name)
{
    /* Local symbols come first in the table. */
    for (size_t i = elf->symbol_count; i-- > 0;)
        if (elf_section_of(elf, &elf->symbols[i]) &&
            strcmp(elf_symbol_name(elf, &elf->symbols[i]), name) == 0)
            return &elf->symbols[i];
    return NULL;
}
