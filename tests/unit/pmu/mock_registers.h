#ifndef TESTS_UNIT_PMU_MOCK_REGISTERS_H
#define TESTS_UNIT_PMU_MOCK_REGISTERS_H

#include "tests/unit/pmu/mock.h"

/* Fills in every operation but CPUID. */
void mock_attach_registers(struct mock *mock);

#endif
