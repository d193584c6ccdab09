/* The linker takes this in place of pmu/time.c for the tests that name its variables. */
#include "pmu/internal/support.h"
#include "tests/unit/pmu/mock.h"

uint64_t mock_tsc = 1000000000;
void (*mock_spin)(void);

void pmu_spin(uint32_t iterations)
{
    if (mock_spin)
        mock_spin();
}

uint64_t pmu_read_tsc(void)
{
    return mock_tsc;
}
