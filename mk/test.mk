# Running and testing. Each target installs its packages and only then calls make again, because
# on a fresh machine the other rules' tools are not there yet.

JOBS ?= $(shell nproc)
TEST_JOBS ?= 2
PYTEST = $(PYTHON) -m pytest -q -n $(TEST_JOBS) --dist loadgroup $(PYTEST_FLAGS)
SUBMAKE_JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
ARGS ?= stat

.PHONY: run test test-slow test-all test-programs

run: ## boot through GRUB and count; ARGS='--model zen4 stat loop 1000' asks for something else
	$(Q)scripts/setup build run emulator images
	$(Q)scripts/bareperf --boot grub-bios $(ARGS)

test-programs:
	$(Q)scripts/setup build run emulator images test
	$(Q)$(MAKE) $(SUBMAKE_JOBS) all examples $(IMAGES) unit-tests
	$(Q)$(MAKE) emulator

test: test-programs ## run the tests, but for the slow ones
	$(Q)$(PYTEST) -m 'not slow'

test-slow: test-programs
	$(Q)scripts/setup peers nested
	$(Q)$(PYTEST) -m slow

test-all: test-programs ## run every test
	$(Q)scripts/setup peers nested
	$(Q)$(PYTEST)
