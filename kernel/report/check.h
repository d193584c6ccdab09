/* The output of `check`: TAP 13 as text, with a record for each of its parts. */
#ifndef KERNEL_REPORT_CHECK_H
#define KERNEL_REPORT_CHECK_H

#include "kernel/check/verdict.h"

/* The version and the plan, which come first so that a hang or a crash fails the run. */
void report_check_plan(unsigned results);

void report_check_pmu(const struct tested_pmu *pmu, unsigned cpu);

/* `number` counts from 1. */
void report_check_result(const struct trial *trial, unsigned cpu, unsigned number);

void report_check_verdict(const struct verdict *verdict);

/* For `check --list`, which is not TAP. */
void report_check_contract(const struct check *check);

#endif
