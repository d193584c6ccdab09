/* Goes wrong in the way that its argument names, in ring 0 or as a whole program. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define FUNCTION __attribute__((noinline)) void

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero;
static const char *name = "";

FUNCTION null(void)
{
    *nowhere = 1;
}

FUNCTION call_null(void)
{
    no_function();
    zero = 0;
}

FUNCTION invalid(void)
{
    __asm__ volatile("ud2");
}

FUNCTION recurse(void)
{
    if (!zero)
        recurse();
    zero = 0;
}

FUNCTION wreck(void)
{
    __asm__ volatile("movabs $0x123456789000, %rsp; push %rax");
}

FUNCTION divide(void)
{
    zero = 7 / zero;
}

FUNCTION write_code(void)
{
    *(volatile char *)divide = 0;
}

FUNCTION run_data(void)
{
    static char ret[] = "\xc3";

    ((void (*)(void))ret)();
    zero = 0;
}

FUNCTION hang(void)
{
    __asm__ volatile("cli; jmp .");
}

FUNCTION halt(void)
{
    __asm__ volatile("cli; hlt");
}

FUNCTION spin(void)
{
    __asm__ volatile("jmp .");
}

FUNCTION system_call(void)
{
    __asm__ volatile("syscall");
}

/* A system call and a page fault in each turn. */
FUNCTION use_kernel(void)
{
    static _Alignas(4096) volatile char page[4096];

    for (;;) {
        long number = SYS_madvise;

        __asm__ volatile("syscall"
                         : "+a"(number)
                         : "D"(page), "S"(sizeof(page)), "d"(MADV_DONTNEED)
                         : "rcx", "r11", "memory");
        page[0] = 1;
    }
}

FUNCTION assertion(void)
{
    assert(zero == 1);
}

#define WAY(function)                                                                              \
    {                                                                                              \
#function, function                                                                        \
    }

static void go_wrong(void)
{
    static const struct {
        const char *name;
        void (*function)(void);
    } ways[] = {WAY(null),   WAY(call_null),   WAY(invalid),    WAY(recurse),  WAY(wreck),
                WAY(divide), WAY(write_code),  WAY(run_data),   WAY(hang),     WAY(halt),
                WAY(spin),   WAY(system_call), WAY(use_kernel), WAY(assertion)};

    puts("before");
    fflush(stdout);
    for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
        if (strcmp(name, ways[i].name) == 0)
            ways[i].function();
}

#ifdef WHOLE_PROGRAM
int main(int argc, char **argv)
{
    name = argv[argc - 1];
    go_wrong();
}
#else
void workload_setup(int argc, char **argv)
{
    name = argv[argc - 1];
    if (strcmp(name, "setup") == 0)
        invalid();
}

void workload_run(void)
{
    go_wrong();
}

int workload_check(void)
{
    if (strcmp(name, "check") == 0)
        null();
    return strcmp(name, "fail") == 0 ? -5 : 0;
}
#endif
