/* What any kernel with tasks already has: a second CPU, ring 3, a timer and locks. */
#include "../embed/machine.h"

enum {
    CPUS = 2
};

/* A task's registers, in the order of PUSHAD and then of an interrupt's frame. */
struct registers {
    uint32_t edi, esi, ebp, unused, ebx, edx, ecx, eax;
    uint32_t eip, cs, eflags, esp, ss;
};

enum trap {
    TRAP_TIMER,
    TRAP_EXIT,
};

unsigned cpu_index(void);

/* On each CPU. The kernel runs with interrupts off, so only an NMI can interrupt it. */
void cpu_init(void (*on_nmi)(struct frame *frame));

/* Returns false if there is none. */
bool start_second_cpu(void (*entry)(void));

/* Runs a task in ring 3 until it exits, or for one tick of the timer. */
enum trap run_user(struct registers *registers);

/* Makes `registers` those of a new task, which runs 11 instructions a round and 1 to exit. */
void prepare_work(struct registers *registers, uint32_t rounds);

void lock(volatile bool *taken);
void unlock(volatile bool *taken);

__attribute__((noreturn)) void panic(const char *what, const char *why);
