# Each part of the project keeps its rules in mk/. `make help` shows targets with a `##` comment.

BUILD ?= build
PYTHON ?= /usr/bin/python3
VERSION := 0.1.0
WARNINGS := -Wall -Wextra -Werror

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# `make V=1` shows the commands. File 9 is the lock of mk/goals.mk: no compiler server may keep it.
Q := $(if $(V),,@)exec 9<&-;

.PHONY: all help clean with-rules nothing
all: ## build the kernel and the library

help: ## list the targets
	@sed -n 's/^\([a-z_.-]*\):.*## \(.*\)/\1\t\2/p' Makefile mk/*.mk | sort | expand -t 24

# mk/goals.mk hands each goal to a second make, whose first goal is `with-rules`.
ifneq ($(firstword $(MAKECMDGOALS)),with-rules)
include mk/goals.mk
else
include $(filter-out mk/goals.mk,$(sort $(wildcard mk/*.mk)))

with-rules nothing:
	@:

clean: ## remove what was built here; the emulator's cache stays
	rm -rf $(BUILD) compile_commands.json
endif
