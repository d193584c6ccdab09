// Functions that are left in other ways than by returning. After each, `between` works for long.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bareperf.h>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define APART __attribute__((noinline))

// Two instructions for each turn.
APART static void work(long turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

static long inside, between;
static std::jmp_buf place;

namespace ways
{
APART void throws()
{
    work(inside);
    throw 1;
}

APART void jumps()
{
    work(inside);
    std::longjmp(place, 1); // NOLINT: that is the point
}

APART void yields()
{
    for (int i = 0; i < 10; i++) {
        work(inside / 10);
        sched_yield();
    }
}

APART void exits()
{
    work(inside);
    _exit(0);
}

APART void forks()
{
    if (!fork())
        exits();
    wait(nullptr);
}

template <class Number> APART void overloaded(Number turns)
{
    work(turns);
}
} // namespace ways

static void leave_by_exception()
{
    try {
        ways::throws();
    } catch (int) {
        work(between);
    }
}

static void leave_by_longjmp()
{
    if (!setjmp(place)) // NOLINT: that is the point
        ways::jumps();
    work(between);
}

static void take_turns()
{
    for (int i = 0; i < 10; i++) {
        work(between);
        sched_yield();
    }
    BAREPERF_BEGIN("turns");
    ways::yields();
    BAREPERF_END("turns");
}

static void in_threads()
{
    std::thread first(take_turns), second(ways::yields);

    take_turns();
    first.join();
    second.join();
}

static void switch_off()
{
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    work(between);
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    work(inside);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const std::string way = argv[1];

    inside = strtol(argv[2], nullptr, 10);
    between = strtol(argv[3], nullptr, 10);
    for (int i = 0; i < 3; i++) {
        if (way == "throws")
            leave_by_exception();
        if (way == "jumps")
            leave_by_longjmp();
        if (way == "yields")
            in_threads();
        if (way == "forks")
            ways::forks();
        if (way == "prctl")
            switch_off();
        if (way == "overloaded") {
            ways::overloaded(static_cast<int>(inside));
            ways::overloaded(between);
        }
    }
    if (way == "exits")
        ways::exits();
    return 0;
}
