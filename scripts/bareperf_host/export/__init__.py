"""The files that are made from a log: perf.data, folded stacks, JUnit and pictures."""
