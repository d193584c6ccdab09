# Running and testing.

TEST_JOBS ?= 2
PYTEST = $(PYTHON) -m pytest -q -n $(TEST_JOBS) --dist loadgroup $(PYTEST_FLAGS)
ARGS ?= stat

.PHONY: run test test-slow test-all test-programs

run: ## boot through GRUB and count; ARGS='--model zen4 stat loop 1000' asks for something else
	$(Q)scripts/bareperf --boot grub-bios $(ARGS)

test-programs: all examples images unit-tests
test test-slow test-all: emulator

test: ## run the tests, but for the slow ones
	$(Q)$(PYTEST) -m 'not slow'

test-slow:
	$(Q)$(PYTEST) -m slow

test-all: ## run every test
	$(Q)$(PYTEST)
