# The make that the user starts builds nothing itself. It takes the goals in turn: it installs the
# packages of each, which a fresh machine lacks, and then starts a parallel make that has the rules.
# That one holds a lock on the tree, so no two makes build the same product at once.

PACKAGES.images := build images
PACKAGES.emulator := emulator
PACKAGES.run := build run emulator images
PACKAGES.install := $(PACKAGES.run) pictures
PACKAGES.docs := $(PACKAGES.install)
PACKAGES.docs-hypervisors := $(PACKAGES.docs) nested
PACKAGES.deb := $(PACKAGES.run)
PACKAGES.test-programs := $(PACKAGES.run) pictures lab test
PACKAGES.test := $(PACKAGES.test-programs)
PACKAGES.test-slow := $(PACKAGES.test) lint peers nested
PACKAGES.test-all := $(PACKAGES.test-slow)
PACKAGES.bench := build run emulator nested peers pictures
PACKAGES.lint := $(PACKAGES.test) lint
PACKAGES.fuzz := build lint
PACKAGES.compile_commands.json := build test editor

# A goal that runs for long, or calls the host command and so another make, must not keep the lock.
# Only what it needs is built under the lock, and the goal itself follows.
NEEDS.run := nothing
NEEDS.emulator := nothing
NEEDS.tables := nothing
NEEDS.debug := all
NEEDS.bench := all
NEEDS.docs := all
NEEDS.docs-hypervisors := all
NEEDS.test := test-programs
NEEDS.test-slow := test-programs
NEEDS.test-all := test-programs
NEEDS.lint := lint-layers
NEEDS.fuzz := fuzz-programs

JOBS := $(shell echo "$$JOBS" | grep -Ex '[1-9][0-9]*' || nproc)
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
GOALS := $(filter-out help,$(sort all $(MAKECMDGOALS)))
LOCK := exec 9<. && { flock --wait 5 9 || { echo "waiting for another make" >&2; flock 9; }; }

.NOTPARALLEL:
.PHONY: $(GOALS)
$(GOALS):
	$(Q)$(if $(PACKAGES.$@),scripts/setup $(PACKAGES.$@))
	$(Q)$(LOCK) && exec $(MAKE) $(PARALLEL) with-rules $(or $(NEEDS.$@),$@)
	$(Q)$(if $(NEEDS.$@),exec $(MAKE) $(PARALLEL) with-rules $@)
