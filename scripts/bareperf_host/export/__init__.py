"""The files that are made from a log: perf.data, folded stacks, flame graphs and JUnit."""
