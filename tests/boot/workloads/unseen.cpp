// Ways to leave `watched`, or to come back from it, that are hard to follow. argv[1] chooses.
#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>

static char way;
static volatile int returns;
static void *jump[5];
static ucontext_t scheduler, coroutine;

extern "C" __attribute__((noipa)) void watched()
{
    if (way == 'j')
        __builtin_longjmp(jump, 1);
    if (way == 't')
        throw 1;
    if (way == 'c')
        swapcontext(&coroutine, &scheduler);
}

extern "C" __attribute__((noipa)) int load(const int *address)
{
    return *address;
}

static __attribute__((noipa)) void call_once()
{
    try {
        if (!__builtin_setjmp(jump)) {
            watched();
            returns++;
        }
    } catch (int) {
    }
}

static void run_coroutine()
{
    static char stack[65536];

    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof(stack)};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, watched, 0);
    swapcontext(&scheduler, &coroutine);
    swapcontext(&scheduler, &coroutine);
}

static int run_generated_code()
{
    // PUSH RAX; CALL RDI; MOV EAX, 0; POP RCX; RET
    static const char code[] = "\x50\xff\xd7\xb8\0\0\0\0\x59\xc3";
    char *page = (char *)mmap(nullptr, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int sum = 0;

    memcpy(page, code, sizeof(code));
    for (page[4] = 1; page[4] < 4; page[4]++)
        sum += ((int (*)(void (*)()))page)(watched);
    return sum != 6;
}

static void exit_if_in_load(int, siginfo_t *, void *context)
{
    _exit(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] != (greg_t)load);
}

static int fault_at_once()
{
    struct sigaction action = {};

    action.sa_sigaction = exit_if_in_load;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
    return load(nullptr) + 1;
}

int main(int, char **argv)
{
    way = argv[1][0];
    if (way == 'g' || way == 'f')
        return way == 'g' ? run_generated_code() : fault_at_once();
    for (int i = 0; i < 3; i++)
        way == 'c' ? run_coroutine() : call_once();
}
