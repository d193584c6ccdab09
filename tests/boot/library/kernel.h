/* What the parts of the test kernel share. */
#include "docs/examples/embed/machine.h"

enum {
    VECTOR_NMI = 2
};

/* user.S */
void user_init(void);
void user_return(void);
void user_loop(void);
void user_rdpmc(void);
uint32_t user_run(void (*task)(void), uint32_t ecx);

/* main.c */
extern struct pmu pmu;
extern struct pmu_bank bank;
void show(const char *name, uint64_t value);
void expect_ok(enum pmu_result result);
void start_counter(struct pmu_counter *counter, struct pmu_task *task, uint64_t period);
uint32_t run_task(struct pmu_task *task, void (*function)(void), uint32_t argument);

/* interrupts.c */
void meet_interrupts(void);
