/* The linker takes this in place of pmu/tsc.c for the tests that name mock_tsc. */
#include "pmu/internal/support.h"
#include "tests/unit/pmu/mock.h"

uint64_t mock_tsc = 1000000000;

uint64_t pmu_read_tsc(void)
{
    return mock_tsc;
}
