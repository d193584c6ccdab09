/* `outer` calls `heavy` and `light`, which run three quarters and a quarter of the instructions. */
#define FUNCTION __attribute__((noinline)) void

static volatile int calls;

/* A function that calls another keeps a frame, whatever the compiler does about leaves. */
FUNCTION count_call(void)
{
    calls++;
}

static inline __attribute__((always_inline)) void spin(int turns)
{
    count_call();
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    count_call();
    calls++;
}

FUNCTION heavy(void)
{
    spin(1500000);
}

FUNCTION light(void)
{
    spin(500000);
}

FUNCTION outer(void)
{
    heavy();
    light();
    calls++;
}

#ifdef WHOLE_PROGRAM
int main(void)
#else
void workload_run(void)
#endif
{
    outer();
    calls++;
}
