#include "kernel/workload/linux/stack.h"

#include "arch/memory.h"
#include "arch/x86.h"
#include "kernel/request/limits.h"
#include "kernel/workload/linux/abi.h"
#include "kernel/workload/linux/process.h"
#include "lib/libc.h"

#define RANDOM_SIZE     16
#define STACK_ALIGNMENT 16

_Static_assert(MAX_REQUEST_SIZE + MAX_WORDS * sizeof(char *) < USER_STACK_SIZE / 4,
               "a request's arguments always fit");

static uint64_t push(uint64_t *stack, const void *bytes, size_t size)
{
    *stack -= size;
    memcpy((void *)*stack, bytes, size);
    return *stack;
}

static uint64_t push_string(uint64_t *stack, const char *text)
{
    return push(stack, text, strlen(text) + 1);
}

/* `strings` holds the arguments one after the other. */
static void write_arguments(uint64_t *words, int argc, uint64_t strings)
{
    *words++ = argc;
    for (int i = 0; i < argc; i++, strings += strlen((const char *)strings) + 1)
        *words++ = strings;
    words[0] = 0;
    words[1] = 0; /* the end of the environment */
}

uint64_t stack_build(const struct elf *elf, const struct executable *executable, int argc,
                     char **argv)
{
    uint64_t stack = USER_STACK_TOP - sizeof(uint64_t), name = push_string(&stack, argv[0]);

    for (int i = argc; i-- > 0;)
        push_string(&stack, argv[i]);
    uint64_t strings = stack, platform = push_string(&stack, "x86_64");
    uint64_t random = stack -= RANDOM_SIZE;
    const uint64_t auxiliary[][2] = {
        {AT_HWCAP, cpuid(1, 0).edx},
        {AT_PAGESZ, PAGE_SIZE},
        {AT_CLKTCK, CLOCK_TICKS},
        {AT_PHDR, executable->program_headers},
        {AT_PHENT, sizeof(struct elf_segment)},
        {AT_PHNUM, executable->program_headers ? elf->segment_count : 0},
        {AT_BASE, 0},
        {AT_FLAGS, 0},
        {AT_ENTRY, executable->entry},
        {AT_UID, USER_ID},
        {AT_EUID, USER_ID},
        {AT_GID, USER_ID},
        {AT_EGID, USER_ID},
        {AT_SECURE, 0},
        {AT_RANDOM, random},
        {AT_HWCAP2, 0},
        {AT_EXECFN, name},
        {AT_PLATFORM, platform},
        {AT_NULL, 0},
    };
    size_t arguments_size = (argc + 3) * sizeof(uint64_t);

    process_random((void *)random, RANDOM_SIZE);
    stack = align_down(stack - sizeof(auxiliary) - arguments_size, STACK_ALIGNMENT);
    write_arguments((uint64_t *)stack, argc, strings);
    memcpy((char *)stack + arguments_size, auxiliary, sizeof(auxiliary));
    return stack;
}
