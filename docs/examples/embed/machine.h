/* What any kernel already has: a console, interrupt gates and guarded MSR accesses. */
#include <pmu/pmu.h>

#define APIC(offset) (*(volatile uint32_t *)(0xfee00000 + (offset)))

struct frame {
    uint32_t ip, cs, flags;
};

extern const struct pmu_ops machine_ops;

void print(void *unused, const char *text);
void print_number(uint64_t number);
void set_gate(unsigned vector, void *handler, unsigned ring);
void machine_init(void); /* on each CPU */
