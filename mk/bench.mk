# The figures of docs/benchmarks.md. They take minutes and want a quiet machine.

.PHONY: bench
bench: ## measure against perf and cachegrind; PARTS='peer budgets cachegrind scaling switch' chooses among the tables
	$(Q)PYTHONPATH=tests:scripts $(PYTHON) -m peers.bench $(PARTS)
