"""The emulator's speed against cachegrind's."""

from peers import cachegrind
from peers.bench import budgets, measure
from support import BAREPERF

BOTH = ("--cache-sim=yes", "--branch-sim=yes")
MISS_EVENTS = "cache-references,cache-misses,branches,branch-misses"
MODES = [("instructions", "-e instructions", ("--cache-sim=no",), 1),
         ("caches and branches", f"-e {MISS_EVENTS} --warmup 0", BOTH, 1),
         ("seven events", "--warmup 0", BOTH, 2)]


def table(folder):
    rows = [("", "bareperf", "cachegrind", "Ratio", "Budget", "Met")]
    for name, program in cachegrind.programs(folder).items():
        theirs = {options: measure.least_cost([*cachegrind.command(*options), *program], folder)
                  for options in {mode[2] for mode in MODES}}
        for mode, words, options, budget in MODES:
            ours = measure.least_cost(
                [BAREPERF, "--on", "emulator", "stat", *words.split(), *program], folder).seconds
            ratio = ours / theirs[options].seconds
            rows.append((f"{name}, {mode}", f"{ours:.2f}", f"{theirs[options].seconds:.2f}",
                         f"{ratio:.2f}", str(budget), "yes" if ratio <= budget else budgets.MISSED))
    return rows
