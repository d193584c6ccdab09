#include "kernel/workload/linux/tasks/executable.h"

#include "arch/memory.h"

#define PIE_BASE UINT64_C(0x555555554000)

static uint64_t choose_bias(const struct elf *elf, uint64_t wanted)
{
    uint64_t bias = elf->header->type == ET_DYN ? wanted : 0;

    for (size_t i = 0; i < elf->segment_count; i++) {
        uint64_t alignment = elf->segments[i].align;

        if (elf->segments[i].type == PT_LOAD && alignment && !(alignment & (alignment - 1)))
            bias = align_down(bias, alignment);
    }
    return bias;
}

static bool add_segment(struct executable *executable, const struct elf *elf,
                        const struct elf_segment *segment, struct problem *problem)
{
    uint64_t start = segment->vaddr + executable->bias, end = start + segment->memsz;

    if (segment->filesz > segment->memsz ||
        (segment->filesz && (segment->vaddr - segment->offset) % PAGE_SIZE))
        return elf_damaged(problem, "a segment does not match its place in the file");
    if (start < USER_LOWEST || end < start || end > USER_HIGHEST)
        return problem_set(problem,
                           "its segment at %#lx is outside a Linux program's memory: link it at "
                           "the usual address",
                           segment->vaddr);
    if (elf->header->phoff - segment->offset < segment->filesz)
        executable->program_headers = start + (elf->header->phoff - segment->offset);
    if (segment->flags & PF_X) {
        executable->code_start = min_u64(executable->code_start, start);
        executable->code_end = max_u64(executable->code_end, end);
    }
    executable->start = min_u64(executable->start, start);
    executable->end = max_u64(executable->end, end);
    return true;
}

static bool read_at(struct executable *executable, const struct elf *elf, uint64_t bias,
                    struct problem *problem)
{
    *executable = (struct executable){
        .bias = choose_bias(elf, bias), .code_start = UINT64_MAX, .start = UINT64_MAX};
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct elf_segment *segment = &elf->segments[i];

        if (segment->type == PT_INTERP &&
            (!segment->filesz || elf->data[segment->offset + segment->filesz - 1]))
            return elf_damaged(problem, "the path of its dynamic loader has no end");
        if (segment->type == PT_INTERP)
            executable->loader = (const char *)elf->data + segment->offset;
        if (segment->type == PT_GNU_STACK)
            executable->executable_stack = segment->flags & PF_X;
        if (segment->type == PT_LOAD && segment->memsz &&
            !add_segment(executable, elf, segment, problem))
            return false;
    }
    executable->entry = elf->header->entry + executable->bias;
    if (executable->entry < executable->code_start || executable->entry >= executable->code_end)
        return problem_set(problem, "it has no entry point in its code, like a shared library: "
                                    "give a program, or an object file");
    return true;
}

bool executable_read(struct executable *executable, const struct elf *elf, struct problem *problem)
{
    return read_at(executable, elf, PIE_BASE, problem);
}

bool executable_read_loader(struct executable *loader, const struct elf *elf,
                            struct problem *problem)
{
    return read_at(loader, elf, PIE_BASE, problem) &&
           read_at(loader, elf, align_down(USER_HIGHEST - (loader->end - loader->bias), PAGE_SIZE),
                   problem);
}
