/* Running an instruction away from its place, which has a breakpoint in it. */
#ifndef KERNEL_PROBE_DISPLACE_H
#define KERNEL_PROBE_DISPLACE_H

#include "kernel/probe/instruction.h"

#define DISPLACED_SIZE 96

/*
 * Writes code that does what `instruction` would at `address`, and goes on where that would. It may
 * use the word at [GS:scratch]. Whatever the instruction, it retires the same number of further
 * instructions and branches, so that one calibration serves all.
 */
void displace(uint8_t code[DISPLACED_SIZE], const struct instruction *instruction, uint64_t address,
              uint32_t scratch);

#endif
